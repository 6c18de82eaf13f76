#include "runtime/node/launch.h"

#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "runtime/node/hostile_option.h"
#include "runtime/node/old_release.h"
#include "runtime/node/option_files.h"

#define PRELOAD "node/preload.cjs"
#define NEED_QUOTES " \t\n\"'\\"

static void leave_out(struct launch_plan *plan, const char *option)
{
    AUTO_FREE char *cause =
        text_format("JavaScript has no names: Node cannot load our hook under %s", option);
    AUTO_FREE char *fix = text_format("Leave out %s, or give node --perf-basic-prof.", option);
    launch_plan_note(plan, cause, fix);
}

/*
 * Within double quotes, NODE_OPTIONS takes whatever follows a backslash as it is. Node 10 knows no
 * quotes, so they are only for a text that needs them.
 */
static void add_quoted(struct buffer *options, const char *text)
{
    if (!strpbrk(text, NEED_QUOTES)) {
        buffer_add_text(options, text);
        return;
    }
    buffer_add_byte(options, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_add_byte(options, '\\');
        buffer_add_byte(options, *text);
    }
    buffer_add_byte(options, '"');
}

/*
 * Ours comes first, so that it sees what the user's own preloads compile. The preload tells by the
 * space after it that the user had set the variable, even to nothing. Deno loads a preload too, and
 * stops to ask for permissions, unless it is joined to its option by "="; which Node 8 refuses.
 */
static void add_to_variable(struct launch_plan *plan, const char *preload, const char *own)
{
    bool is_old = node_may_be_old_release(plan->command);
    if (is_old && strpbrk(preload, NEED_QUOTES)) {
        launch_plan_note(plan,
                         "our hook for Node is left out: Node 10 and earlier cannot take its path",
                         "Move jitsight to a folder without a space or a quote in its path.");
        return;
    }
    CLEANUP(buffer_free) struct buffer options = {0};
    buffer_add_text(&options, is_old ? "--require " : "--require=");
    add_quoted(&options, preload);
    if (own)
        buffer_add_format(&options, " %s", own);
    launch_plan_set(plan, "NODE_OPTIONS", buffer_text(&options));
}

/* Workers and forks inherit it. */
static void add_to_command(struct launch_plan *plan, const char *preload, bool runs_script)
{
    if (runs_script || !node_is_program(path_basename(plan->command[0]))) {
        launch_plan_note(plan,
                         "JavaScript has no names: our NODE_OPTIONS would make Node drop the "
                         "options in its --env-file or configuration file",
                         "Record `node` itself, or set those options in NODE_OPTIONS.");
        return;
    }
    AUTO_FREE char *option = text_format("--require=%s", preload);
    launch_plan_insert_argument(plan, option);
}

bool node_is_program(const char *name)
{
    return strcmp(name, "node") == 0 || strcmp(name, "nodejs") == 0;
}

/* Such a release reads no files of options: an `--env-file` is its script's own. */
static bool is_surely_old(char *const *command)
{
    return node_is_program(path_basename(command[0])) && node_may_be_old_release(command);
}

void node_prepare_launch(struct launch_plan *plan)
{
    const char *own = getenv("NODE_OPTIONS");
    const char *hostile = own ? node_hostile_option_in(own) : NULL;
    for (char *const *word = plan->command; *word && !hostile; word++)
        hostile = node_hostile_option_in(*word);
    struct option_files files = option_files_read(plan->command, own != NULL);
    hostile = hostile ? hostile : files.hostile_option;
    if (hostile) {
        leave_out(plan, hostile);
        return;
    }
    if (files.has_unread_one) {
        launch_plan_note(plan,
                         "JavaScript has no names: its --env-file or configuration file is a pipe "
                         "or cannot be read, and may hold options under which our hook stops Node",
                         "Make it a regular file, or set its variables in the environment.");
        return;
    }
    AUTO_FREE char *preload = text_format("%s/" PRELOAD, plan->agent_directory);
    if (access(preload, R_OK) != 0) {
        AUTO_FREE char *cause = text_format("JavaScript has no names: cannot read '%s'", preload);
        launch_plan_note(plan, cause, "Install jitsight whole, with `cmake --install`.");
        return;
    }
    if (!own && files.give_options && !is_surely_old(plan->command))
        add_to_command(plan, preload, files.are_for_script);
    else
        add_to_variable(plan, preload, own);
}

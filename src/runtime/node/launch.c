#include "runtime/node/launch.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"

#define PRELOAD "node/preload.cjs"

/* Under these Node refuses the addon; under all but the first, a strange preload is fatal. */
static const char *const hostile_options[] = {
    "--no-addons",           "--permission",     "--experimental-permission",
    "--experimental-policy", "--build-snapshot", "--build-snapshot-config",
};

static bool is_option_character(char character)
{
    return isalnum((unsigned char)character) || character == '-' || character == '_';
}

/* `text` may be a whole line for a shell. Node takes an underscore for a dash. */
static const char *hostile_option_in(const char *text)
{
    AUTO_FREE char *dashed = text_copy(text);
    for (char *underscore = dashed; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    for (size_t index = 0; index < COUNT_OF(hostile_options); index++) {
        const char *option = hostile_options[index];
        for (const char *at = strstr(dashed, option); at; at = strstr(at + 1, option))
            if (!is_option_character(at[strlen(option)]))
                return option;
    }
    return NULL;
}

static void leave_out(struct launch_plan *plan, const char *option)
{
    AUTO_FREE char *cause =
        text_format("JavaScript has no names: Node cannot load our hook under %s", option);
    AUTO_FREE char *fix = text_format("Leave out %s, or give node --perf-basic-prof.", option);
    launch_plan_note(plan, cause, fix);
}

/* Within double quotes, NODE_OPTIONS takes whatever follows a backslash as it is. */
static void add_quoted(struct buffer *options, const char *text)
{
    buffer_add_byte(options, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_add_byte(options, '\\');
        buffer_add_byte(options, *text);
    }
    buffer_add_byte(options, '"');
}

void node_prepare_launch(struct launch_plan *plan)
{
    const char *own = getenv("NODE_OPTIONS");
    const char *hostile = own ? hostile_option_in(own) : NULL;
    for (char *const *word = plan->command; *word && !hostile; word++)
        hostile = hostile_option_in(*word);
    if (hostile) {
        leave_out(plan, hostile);
        return;
    }
    AUTO_FREE char *preload = text_format("%s/" PRELOAD, plan->agent_directory);
    if (access(preload, R_OK) != 0) {
        AUTO_FREE char *cause = text_format("JavaScript has no names: cannot read '%s'", preload);
        launch_plan_note(plan, cause, "Install jitsight whole, with `cmake --install`.");
        return;
    }
    /* Ours comes first, so that it sees what the user's own preloads compile. */
    CLEANUP(buffer_free) struct buffer options = {0};
    buffer_add_text(&options, "--require ");
    add_quoted(&options, preload);
    if (own && *own)
        buffer_add_format(&options, " %s", own);
    launch_plan_set(plan, "NODE_OPTIONS", buffer_text(&options));
}

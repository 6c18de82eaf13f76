#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/help.h"
#include "cli/suggest.h"

const struct command *const commands[] = {
    &record_command,
    &report_command,
    &view_command,
    &annotate_command,
    &histogram_command,
    &diff_command,
    &export_command,
    &control_command,
    &dump_command,
    &doctor_command,
    NULL,
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    }
    return NULL;
}

static int refuse_command(const char *name)
{
    struct suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (size_t i = 0; commands[i]; i++)
        suggestion_consider(&suggestion, commands[i]->name);
    suggestion_consider(&suggestion, "help");
    suggestion_consider(&suggestion, "version");
    struct error *error = error_new("there is no command '%s'", name);
    if (suggestion.best)
        error = error_with_fix(error, "Did you mean 'jitsight %s'?", suggestion.best);
    else
        error =
            error_with_fix(error, "Profile a program with 'jitsight record -- COMMAND', read a "
                                  "profile with 'jitsight report FILE', or see 'jitsight help'.");
    error_report(error);
    return STATUS_WRONG_CALL;
}

static bool is_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int run_help(const char *topic)
{
    if (!topic || is_help(topic))
        help_print_overview(stdout, commands);
    else if (find_command(topic))
        help_print_command(stdout, find_command(topic));
    else
        return refuse_command(topic);
    return STATUS_OK;
}

static int dispatch(char **words)
{
    if (!words[0]) {
        help_print_overview(stderr, commands);
        return STATUS_WRONG_CALL;
    }
    if (is_help(words[0]))
        return run_help(words[1]);
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "version") == 0) {
        puts("jitsight " JITSIGHT_VERSION);
        return STATUS_OK;
    }
    const struct command *command = find_command(words[0]);
    if (!command)
        return refuse_command(words[0]);
    return command_asks_help(command, words + 1) ? run_help(words[0]) : command->run(words + 1);
}

int commands_run(char **words)
{
    int status = dispatch(words);
    if (status != STATUS_OK)
        return status;
    if (fflush(stdout) != 0)
        return command_finish(error_from_errno(errno, "cannot write to standard output"));
    return command_finish(ferror(stdout) ? error_new("cannot write to standard output") : NULL);
}

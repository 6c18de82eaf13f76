#include <stdio.h>

#include "cli/checkup.h"
#include "cli/commands.h"

static struct error *set_pid(void *settings, const char *value)
{
    return option_pid(value, settings);
}

static int run(char **words)
{
    pid_t pid = 0;
    struct error *error = command_parse(&doctor_command, words, &pid);
    if (!error && words[0])
        error = error_with_fix(error_new("doctor does not take '%s'", words[0]),
                               "Name a process with -p PID.");
    if (error)
        return command_wrong_call(&doctor_command, error);
    bool can_record = checkup_machine();
    if (pid && !checkup_process(pid))
        can_record = false;
    printf("\njitsight %s record %s.\n", can_record ? "can" : "cannot",
           pid ? "this process" : "here");
    return can_record ? STATUS_OK : STATUS_FAILED;
}

static const struct command_option options[] = {
    {"pid", 'p', "PID", "Check this process too: access, and what an attach gives.", set_pid},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Check what works here, and say how to fix the rest",
    .usages = (const char *const[]){"[-p PID]", NULL},
    .description = "Tries each thing that recording needs, as this user, and changes nothing. "
                   "Exits with 1 only if no recording can be made.",
    .groups = (const struct option_group[]){{"Options", options, 0}, {0}},
    .examples =
        (const struct command_example[]){
            {"doctor", "Check this machine"},
            {"doctor -p 4242", "See what an attach would find in a process"},
            {0},
        },
    .run = run,
};

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "record/control_client.h"

struct control_settings {
    pid_t pid;
    const char *output;
    size_t action;
};

static const char *const action_names[STEERING_ACTION_COUNT + 1] = {
    [STEERING_START] = "start",       [STEERING_STOP] = "stop",          [STEERING_CLEAR] = "clear",
    [STEERING_SNAPSHOT] = "snapshot", [STEERING_HEAP_SHOT] = "heapshot",
};

static struct error *set_pid(void *settings, const char *value)
{
    return option_pid(value, &((struct control_settings *)settings)->pid);
}

static struct error *set_output(void *settings, const char *value)
{
    if (!*value || strcmp(value, "-") == 0)
        return error_with_fix(error_new("a snapshot needs a file of its own"), "Name one.");
    ((struct control_settings *)settings)->output = value;
    return NULL;
}

static struct error *read_call(char **words, struct control_settings *settings)
{
    TRY(command_parse(&control_command, words, settings));
    if (!words[0])
        return error_with_fix(error_new("no order was given"),
                              "Choose start, stop, clear, snapshot or heapshot.");
    TRY(option_choose(words[0], action_names, &settings->action));
    if (words[1])
        return error_with_fix(error_new("control does not take '%s'", words[1]),
                              "Name a recorder with -p PID, and a snapshot with -o FILE.");
    if (settings->output && settings->action != STEERING_SNAPSHOT)
        return error_with_fix(error_new("'%s' writes no file", words[0]), "Leave out -o.");
    return NULL;
}

static int run(char **words)
{
    struct control_settings settings = {0};
    struct error *error = read_call(words, &settings);
    if (error)
        return command_wrong_call(&control_command, error);
    AUTO_FREE char *saved = NULL;
    error = control_ask(settings.pid, settings.action, settings.output, &saved);
    if (!error && *saved) {
        AUTO_FREE char *shown = text_printable(saved);
        puts(shown);
    }
    return command_finish(error);
}

static const struct command_option options[] = {
    {"pid", 'p', "PID",
     "The recorder, or the program that it records; needed if there are several.", set_pid},
    {"output", 'o', "FILE", "Where a snapshot goes; by default, beside the recorder's own file.",
     set_output},
    {0},
};

const struct command control_command = {
    .name = "control",
    .summary = "Steer a running recorder",
    .usages = (const char *const[]){"start|stop|clear|heapshot [-p PID]",
                                    "snapshot [-p PID] [-o FILE]", NULL},
    .description = "start and stop resume and pause sampling; clear forgets the samples so far; "
                   "snapshot saves them in a file of their own, and prints its path; heapshot "
                   "counts the live objects of each VM that can. Each returns "
                   "once it is done. Only the recorder's own user can steer it.",
    .groups = (const struct option_group[]){{"Options", options, 0}, {0}},
    .examples =
        (const struct command_example[]){
            {"control snapshot -o stall.jitsight", "Save what a --ring recording holds"},
            {"control start -p 4242", "Start a recording that was made with --paused"},
            {0},
        },
    .run = run,
};

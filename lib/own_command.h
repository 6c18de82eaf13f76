/* The command line and the environment of a recorder for this process. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#define OWN_STARTUP_VARIABLE "JITSIGHT_STARTUP"

struct own_command {
    char program[PATH_MAX];
    char *words; /* what `arguments` points into */
    char **arguments;
    char **environment;
};

/* 0, ENOENT if there is no jitsight program, or ENOMEM. Free it in any case. */
int own_command_make(struct own_command *command, const char *output, const char *options);
void own_command_free(struct own_command *command);

/* Whether an entry of the environment sets this variable. */
bool own_entry_sets(const char *entry, const char *variable);

/*
 * A command is data: its name, its words of help and tables of options. The parser and the help
 * both read the same tables, so they cannot disagree. Each command is one `NAME_command` in a file
 * of its own, and one row of commands.c.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_CALL = 2,
};

struct command_option {
    const char *name;  /* "output", for --output */
    char letter;       /* 'o', for -o; or 0 */
    const char *value; /* "FILE"; NULL if it takes none */
    const char *help;
    /*
     * Called for each use, in the order of the command line. `value` lasts as long as the program.
     * The parser puts the option's name before the cause of an error.
     */
    struct error *(*apply)(void *settings, const char *value);
};

/* Options that several commands may share. */
struct option_group {
    const char *title;                    /* "Choosing samples" */
    const struct command_option *options; /* the last is all zero */
    size_t offset; /* of the group's own settings within the command's: what `apply` gets */
};

struct command_example {
    const char *line; /* what follows "jitsight " */
    const char *meaning;
};

/* Each list ends with an item that is all zero. */
struct command {
    const char *name;
    const char *summary;       /* one line, with a capital and no full stop */
    const char *const *usages; /* what follows the name: "[OPTIONS] [FILE...]" */
    const char *description;   /* a paragraph, or NULL */
    const struct option_group *groups;
    const struct command_example *examples;
    bool runs_program; /* the first operand ends the options: what follows is the program's */
    /* `words` follow the command's name, and end with NULL. Returns the exit status. */
    int (*run)(char **words);
};

/* Applies the options to `settings`, and leaves only the operands in `words`, and then NULL. */
struct error *command_parse(const struct command *command, char **words, void *settings);

/* Whether --help or -h stands among the options. Then `run` is never called. */
bool command_asks_help(const struct command *command, char *const *words);

/* Reports the error, pointing to the help if it has no fix, and returns STATUS_WRONG_CALL. */
int command_wrong_call(const struct command *command, struct error *error);

/* Reports the error, if there is one, and returns STATUS_FAILED or STATUS_OK. */
int command_finish(struct error *error);

/* The place of `value` among `choices`, which end with NULL. The error lists them. */
struct error *option_choose(const char *value, const char *const *choices, size_t *index);

struct error *option_pid(const char *value, pid_t *pid);

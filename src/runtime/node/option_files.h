/*
 * Node also takes options from `--env-file` and from a configuration file, but drops them all if
 * NODE_OPTIONS is set.
 */
#pragma once

#include <stdbool.h>

struct option_files {
    bool give_options;
    bool has_unread_one;        /* such as a pipe */
    bool are_for_script;        /* of package.json, which inherits no arguments */
    const char *hostile_option; /* or NULL */
};

/*
 * Of the files that a command names, or that a package manager's scripts do. With NODE_OPTIONS set,
 * only a configuration file's permissions still count.
 */
struct option_files option_files_read(char *const *command, bool has_variable);

/*
 * Node also takes options from `--env-file` and from a configuration file, but drops them all if
 * NODE_OPTIONS is set.
 */
#pragma once

#include <stdbool.h>

struct option_files {
    bool give_options;
    bool may_forbid_preloads; /* by the permission model, or a policy */
    bool are_for_script;      /* of package.json, which inherits no arguments */
};

/* Of the files that a command names, or that a package manager's scripts do. */
struct option_files option_files_read(char *const *command);

/* Whether a command is likely to run Node 10 or earlier, which is strict about NODE_OPTIONS. */
#pragma once

#include <stdbool.h>

/* By the `node` that it names, or else by the one on the PATH. */
bool node_may_be_old_release(char *const *command);

/* The options of a flame graph, for each command that draws one. */
#pragma once

#include "cli/command.h"

/* Their settings are a `struct flame_options`. */
extern const struct command_option flame_options[];

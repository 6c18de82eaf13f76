/* Runs a command so that this process notices nothing of it: no child, no signal, no descriptor. */
#pragma once

#include "own_command.h"

/* The command may trace this process. Returns a socket with its standard error, or -1 and errno. */
int own_spawn(const struct own_command *command);

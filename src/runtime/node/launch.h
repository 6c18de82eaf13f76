#pragma once

#include "runtime/launch_plan.h"

#define NODE_LAUNCH_FIX "Start the program with `jitsight record -- node ...`."

/* By its name, without a folder. */
bool node_is_program(const char *name);

/* Makes every Node that the command starts load the hook, unless that could stop it. */
void node_prepare_launch(struct launch_plan *plan);

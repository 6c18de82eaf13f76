/* Has any Mono below the command load our profiler module. */
#pragma once

#include "runtime/launch_plan.h"

#define MONO_MODULE_FILE "libmono-profiler-jitsight.so"

void mono_prepare_launch(struct launch_plan *plan);

/* Why the module cannot be offered, as a sentence that gives the way out; or NULL. */
const char *mono_launch_obstacle(const struct launch_plan *plan);

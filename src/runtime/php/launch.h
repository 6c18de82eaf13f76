/* Has PHP read one more ini file, which asks for a perf map and leaves the JIT as it is. */
#pragma once

#include "runtime/launch_plan.h"

void php_prepare_launch(struct launch_plan *plan);

/* Whether a perf map is due to us, and not to the user. `plan` may be NULL. */
bool php_launch_asks_for_map(const struct launch_plan *plan);

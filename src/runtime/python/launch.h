/* Whether a launch switches CPython's trampolines on. */
#pragma once

#include "runtime/launch_plan.h"

#define TRAMPOLINE_SWITCH "PYTHONPERFSUPPORT"
#define TRAMPOLINE_DUMP_SWITCH "PYTHON_PERF_JIT_SUPPORT"

/* `plan` is NULL after an attach. */
bool python_launch_uses_trampolines(const struct launch_plan *plan);

void python_launch_prepare(struct launch_plan *plan);

/* The two reasons not to that the user can remove. */
bool python_launch_user_has_chosen(const struct launch_plan *plan);
bool python_launch_has_unsafe_path(const struct launch_plan *plan);

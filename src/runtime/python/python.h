/*
 * CPython 3.12 and later. When asked, it calls its evaluator through a copy of a trampoline for
 * each Python function, and names the copies in a perf map; so Python functions appear in the C
 * stack.
 */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime python_runtime;

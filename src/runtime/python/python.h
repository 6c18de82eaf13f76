/*
 * CPython, in two ways. Under the suspend sampler, the frames of 3.11 to 3.14 are read from outside
 * while the thread is held (reader.h), and woven into its C stack (weave.h). Otherwise, 3.12 and
 * later can be asked to call the evaluator through a copy of a trampoline for each Python function,
 * and to name the copies in a perf map; so Python functions appear in the C stack by themselves.
 */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime python_runtime;

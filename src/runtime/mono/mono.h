/* Mono: our profiler module describes its code, with the runtime's own unwind data. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime mono_runtime;

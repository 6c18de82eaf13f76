/* Released builds of Firefox name no JIT code, so script frames come from its own profiler. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime firefox_runtime;

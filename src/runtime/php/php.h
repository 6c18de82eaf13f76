/* PHP with opcache's JIT, whose code is named by its perf map. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime php_runtime;

/* No VM, but the launch of any program with our wrapper of its allocator. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime malloc_runtime;

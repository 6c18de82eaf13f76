/* JavaScriptCore, whose code is named by its jitdump. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime jsc_runtime;

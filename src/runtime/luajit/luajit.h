/* LuaJIT 2.1 on x86-64. All is read from outside, so a launch changes nothing. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime luajit_runtime;

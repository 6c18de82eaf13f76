/* Erlang/OTP with its JIT. All is read from outside, so a launch changes nothing. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime erlang_runtime;

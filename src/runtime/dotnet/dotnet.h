/*
 * .NET's CoreCLR. It is asked for a jitdump, which unlike its perf map has precompiled methods and
 * machine code. The dump has no unwind tables, so frames are left by reading that code.
 */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime dotnet_runtime;

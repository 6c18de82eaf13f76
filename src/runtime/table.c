#include "runtime/dotnet/dotnet.h"
#include "runtime/python/python.h"
#include "runtime/runtime.h"

const struct runtime *const runtimes[] = {
    &dotnet_runtime,
    &python_runtime,
    NULL,
};

#include "runtime/dotnet/dotnet.h"
#include "runtime/firefox/firefox.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/malloc/malloc.h"
#include "runtime/mono/mono.h"
#include "runtime/node/node.h"
#include "runtime/python/python.h"
#include "runtime/runtime.h"

const struct runtime *const runtimes[] = {
    &dotnet_runtime, &firefox_runtime, &hotspot_runtime, &malloc_runtime,
    &mono_runtime,   &node_runtime,    &python_runtime,  NULL,
};

#include "runtime/dotnet/dotnet.h"
#include "runtime/erlang/erlang.h"
#include "runtime/firefox/firefox.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/source_kit.h"
#include "runtime/jsc/jsc.h"
#include "runtime/luajit/luajit.h"
#include "runtime/malloc/malloc.h"
#include "runtime/mono/mono.h"
#include "runtime/node/node.h"
#include "runtime/php/php.h"
#include "runtime/python/python.h"
#include "runtime/runtime.h"
#include "runtime/source_kits.h"

const struct runtime *const runtimes[] = {
    &dotnet_runtime, &erlang_runtime, &firefox_runtime, &hotspot_runtime,
    &jsc_runtime,    &luajit_runtime, &malloc_runtime,  &mono_runtime,
    &node_runtime,   &php_runtime,    &python_runtime,  NULL,
};

const struct source_kit *const source_kits[] = {&hotspot_source_kit, NULL};

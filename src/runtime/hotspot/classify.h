/* Tells the collector's work and the compilers' from the rest of the JVM's. */
#pragma once

#include <stdbool.h>

#include "trace/tier.h"

enum tier hotspot_classify_function(const char *name);

/* By its whole name, or the kernel's part of it. */
enum tier hotspot_classify_thread(const char *name);

/* Whether it is a CompilerThread of the JVM. Truffle compiles on plain Java threads. */
bool hotspot_is_compiler_thread(const char *name);

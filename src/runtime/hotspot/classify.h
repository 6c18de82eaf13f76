/* Tells the collector's work and the compilers' from the rest of the JVM's. */
#pragma once

#include "trace/tier.h"

enum tier hotspot_classify_function(const char *name);

/* By its whole name, or the kernel's part of it. */
enum tier hotspot_classify_thread(const char *name);

/*
 * Where a runtime's kit keeps the source of its library. The runtimes say it, and the readers of a
 * profile look there; neither may use the other.
 */
#pragma once

#include <stddef.h>

struct source_kit {
    const char *archive;  /* the name of a zip archive */
    size_t depth;         /* how many folders it may lie in, from that of a binary upwards */
    const char *landmark; /* an entry of it: any other archive of that name may be private */
};

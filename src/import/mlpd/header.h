/* The start of a log, and what the profiler's arguments there say that it watched. */
#pragma once

#include "base/source.h"

#define MLPD_MAGIC 0x4d505a01

enum mlpd_watch {
    WATCH_THROWS = 1 << 0,
    WATCH_MONITORS = 1 << 1,
    WATCH_GC = 1 << 2,
    WATCH_ALLOCS = 1 << 3,
    WATCH_MOVES = 1 << 4,
    WATCH_ROOTS = 1 << 5,
    WATCH_CODE_BUFFERS = 1 << 6,
    WATCH_CALLS = 1 << 7,
    WATCH_SOME_CALLS = 1 << 8, /* a callspec chooses among them */
    WATCH_HEAP_SHOTS = 1 << 9,
};

struct mlpd_header {
    uint64_t wall_time;
    uint64_t time;
    uint32_t pid;
    char *arguments; /* the caller frees it */
    bool is_linux_x86_64;
    uint32_t watches;
    uint64_t frame_limit; /* of a backtrace */
    uint64_t depth_limit; /* of logged calls; the outermost has depth 0 */
};

struct error *mlpd_header_read(struct source *source, struct mlpd_header *header);

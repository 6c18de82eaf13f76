/*
 * Puts records in order of time. perf empties one processor's ring after another, and marks the end
 * of each such round; nothing after a round is older than the newest record of the round before.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vector.h"

/* Fill in `take` and `context`; the rest starts as zero. */
struct perf_rounds {
    void (*take)(void *context, struct cursor record, uint64_t time);
    void *context;
    struct buffer records[2]; /* of the even rounds and the odd ones */
    VECTOR(struct waiting_record) waiting;
    uint32_t round;
    uint64_t newest;
    uint64_t settled; /* the newest of the round before */
};

/* The record is copied. One whose time is 0 is passed on at once. */
void perf_rounds_add(struct perf_rounds *rounds, struct cursor record, uint64_t time);

void perf_rounds_end_round(struct perf_rounds *rounds);

/* Passes on all that is left, and frees it. */
void perf_rounds_finish(struct perf_rounds *rounds);

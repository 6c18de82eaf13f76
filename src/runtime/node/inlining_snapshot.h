/*
 * Memory for one decoding. Small reads come from blocks that are fetched once, which saves nine
 * system calls in ten. Reading a word again therefore proves nothing: `inlining_snapshot_holds`
 * does that.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "target/memory.h"

struct inlining_snapshot {
    struct memory memory; /* what the decoder reads */
    struct memory *source;
    struct map blocks; /* by address */
    struct arena arena;
};

struct inlining_snapshot inlining_snapshot_of(struct memory *source);

/* Whether the source still has every word that a small read gave. */
bool inlining_snapshot_holds(const struct inlining_snapshot *snapshot);

void inlining_snapshot_free(struct inlining_snapshot *snapshot);

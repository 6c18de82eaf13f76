/*
 * Memory for one decoding. Small reads come from blocks that are fetched once, which saves nine
 * system calls in ten. Reading a word again therefore proves nothing: `snapshot_holds` does that.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "target/memory.h"

struct snapshot {
    struct memory memory; /* what the decoder reads */
    struct memory *source;
    struct map blocks; /* by address */
    struct arena arena;
};

struct snapshot snapshot_of(struct memory *source);

/* Whether the source still has every word that a small read gave. */
bool snapshot_holds(const struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);

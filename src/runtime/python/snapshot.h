/* One sample's capture, taken apart for its walk. */
#pragma once

#include "base/interner.h"
#include "jit/code.h"
#include "runtime/python/chain.h"

struct snapshot_frame {
    struct code *code; /* NULL if it is unknown */
    uint32_t offset;
};

/* All zero is empty. */
struct snapshot {
    enum chain_end end;
    VECTOR(struct chain_run) runs; /* both from the innermost outwards */
    VECTOR(struct snapshot_frame) frames;

    /* A function is known by what was copied of it, never by its address. */
    struct interner blocks;
    size_t block_bytes;
    VECTOR(struct code *) codes;     /* by the number of their block */
    VECTOR(struct code *) functions; /* of this capture */
};

/* An empty capture gives a broken chain. The frames of the last one are no longer valid. */
void snapshot_load(struct snapshot *snapshot, const uint8_t *bytes, size_t size, uint64_t time);

void snapshot_free(struct snapshot *snapshot);

/*
 * ZGC's references. Their colour tells whether the object may have moved since they were written,
 * and they are mended only when next used, so we look the move up in the collector's own tables.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

#define GENERATION_COUNT 2

struct colours {
    bool is_generational; /* the colour is below the address, not above it */
    uint64_t mask;        /* the address of the good colour if generational; else of the bad ones */
    uint64_t offset_mask;
    uint64_t moves[GENERATION_COUNT]; /* arrays of forwardings, by granule; 0 if not found */
    struct vm_field range, alignment_shift, entry_count;
    uint64_t forwarding_bytes;
};

/* For a JVM that uses ZGC. */
void colours_init(struct colours *colours, struct jvm *jvm);

/* Where the object is now, or 0 if we cannot tell. */
uint64_t colours_resolve(const struct colours *colours, struct remote *remote, uint64_t reference);

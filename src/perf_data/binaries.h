/*
 * Finds the files that a perf.data's processes had mapped. A path proves nothing, so a binary must
 * have the recorded build id or, where perf kept none, be the very same inode, unchanged since.
 */
#pragma once

#include "perf_data/layout.h"
#include "record/journal.h"
#include "target/images.h"

/* All zero is empty. */
struct past_binaries {
    struct images images;
    struct buffer key;
};

/* An image with neither a binary nor trouble is memory in which a JIT may have put code. */
struct mapping past_binaries_resolve(struct past_binaries *binaries,
                                     const struct perf_header *header, struct journal *journal,
                                     const struct perf_mapping *mapping);

void past_binaries_free(struct past_binaries *binaries);

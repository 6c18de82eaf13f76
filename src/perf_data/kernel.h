/* The kernel of a perf.data. Its code gets names only if that very kernel is running now. */
#pragma once

#include "perf_data/layout.h"
#include "record/journal.h"

/* Fill in the first two; the rest starts as zero. */
struct past_kernel {
    const struct perf_header *header;
    struct journal *journal;
    struct range_map parts; /* the kernel proper, and its modules */
    struct arena arena;
    uint32_t stray_location; /* for code in none of them */
};

void past_kernel_map(struct past_kernel *kernel, const struct perf_mapping *mapping);

/* The id of a location. */
uint32_t past_kernel_locate(struct past_kernel *kernel, uint64_t address);

void past_kernel_free(struct past_kernel *kernel);

/* Ranges that may nest or overlap, sorted once and then searched. All zero is empty. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct span {
    uint64_t start;
    uint32_t size;
    uint32_t value;
};

struct spans {
    VECTOR(struct span) all;
    uint32_t *outer; /* for each: 1 + the index of the nearest earlier span that ends later, or 0 */
};

/* A size of 4 GiB or more is taken for damage, and the span is left out. */
void spans_add(struct spans *spans, uint64_t start, uint64_t size, uint32_t value);

/* By start, then the longest first, then in order of arrival. Call after the last addition. */
void spans_sort(struct spans *spans);

/* The last span in that order that holds the address, and so the innermost. NULL if none. */
const struct span *spans_find(const struct spans *spans, uint64_t address);

/* How many spans start at or before the address. */
size_t spans_count_up_to(const struct spans *spans, uint64_t address);

void spans_free(struct spans *spans);

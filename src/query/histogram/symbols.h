/* Gives each sampled place the finest symbol of the kinds that a histogram asks for. */
#pragma once

#include "query/histogram/histogram.h"

struct symbol_chooser {
    struct histogram *histogram;
    VECTOR(struct profile_code_label) labels; /* by code, and then by offset */
    struct interner keys;
};

void symbol_chooser_init(struct symbol_chooser *chooser, struct histogram *histogram);
void symbol_chooser_free(struct symbol_chooser *chooser);

/* For a physical frame that is shown at `address`. An index in the histogram, or NO_SYMBOL. */
uint32_t symbol_chooser_find(struct symbol_chooser *chooser, const struct profile_frame *frame,
                             uint32_t space, uint64_t address);

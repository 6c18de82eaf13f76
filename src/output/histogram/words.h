/* What the text and the picture of a histogram both say. */
#pragma once

#include "base/buffer.h"
#include "query/histogram/histogram.h"

/* "1,204 hits of cpu, in 38 bins of 4 KiB" */
void words_add_summary(struct buffer *words, const struct histogram *histogram);

/* "Not shown: 12 in the kernel, ...", or nothing. */
void words_add_omissions(struct buffer *words, const struct histogram *histogram);

/* "Addresses in node (42)" */
void words_add_space(struct buffer *words, const struct histogram *histogram, uint32_t space);

/* "parse [TurboFan]", "memcpy:loop". With `bin`, also its offset, if it starts inside: "+0x40". */
void words_add_symbol(struct buffer *words, const struct address_symbol *symbol,
                      const struct bin *bin);

/* The heaviest few, each with its part of the bin unless it is alone. */
void words_add_symbols(struct buffer *words, const struct histogram *histogram,
                       const struct bin *bin, size_t most);

/* The heaviest, or NULL. */
const struct address_symbol *bin_main_symbol(const struct histogram *histogram,
                                             const struct bin *bin);

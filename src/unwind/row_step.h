/* Leaving a frame by a row of an unwind table. */
#pragma once

#include "unwind/walk.h"

struct register_rule {
    uint64_t number;
    struct cfi_rule rule;
};

/* A row with only the rules that change something. Equal rows are equal in every byte. */
struct short_row {
    struct cfi_rule cfa;
    uint32_t is_signal_frame;
    uint32_t count;
    struct register_rule rules[X86_REGISTER_COUNT];
};

/* Returns how many bytes of `short_row` are in use. */
size_t row_shorten(const struct cfi_row *row, struct short_row *short_row);

/* `bias` is an address in the process, less the same address in the table. */
enum step row_step(struct walk *walk, const struct short_row *row, uint64_t bias);

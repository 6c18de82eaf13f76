/* The lines that a function takes up in its own file. */
#pragma once

#include "profile/profile.h"

struct line_range {
    uint32_t first;
    uint32_t last; /* 0 if it is empty */
};

/* By function: from its first line and the line tables of all code. */
ALLOCATES struct line_range *function_extents_make(const struct profile *profile);

/* Line 0 changes nothing. */
void line_range_widen(struct line_range *range, uint32_t line);

/* With `margin` more lines on both sides, as far as a file of `line_count` lines has them. */
struct line_range line_range_around(struct line_range range, uint32_t margin, size_t line_count);

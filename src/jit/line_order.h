/* For a line table that comes unsorted. `code_line_at` needs it in the order of its offsets. */
#pragma once

#include "jit/code.h"

/* For `vector_sort`. The line decides between equals, so that every run gives the same table. */
static inline int code_line_compare(const void *left, const void *right)
{
    const struct code_line *a = left;
    const struct code_line *b = right;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->line, b->line);
}

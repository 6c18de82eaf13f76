/* From the files that `diff` is given to a comparison. */
#pragma once

#include "query/diff/comparison.h"

/* With none after, the one before is folded stacks that have two columns. */
struct diff_input {
    VECTOR(const char *) files[SIDE_COUNT];
};

/* Finishes the comparison, unless it fails. */
struct error *diff_input_read(const struct diff_input *input, const struct query *query,
                              struct comparison *comparison);
void diff_input_free(struct diff_input *input);

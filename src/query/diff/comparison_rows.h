/* The rows that the runs of a comparison have in common. */
#pragma once

#include "query/diff/comparison.h"

/* For each row of the view, the comparison's, which it adds if need be. */
ALLOCATES uint32_t *comparison_match_rows(struct comparison *comparison, const struct view *view);

/* For each row, the one that it counts as: a rebuilt file's code without symbols is one row. */
ALLOCATES uint32_t *comparison_pool_rows(struct comparison *comparison);

/* A copy that lasts as long as the comparison. */
const char *comparison_text(struct comparison *comparison, const char *text);

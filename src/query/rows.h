/* What counts as one row of a table, or one node of a tree: the meaning of `--by`. */
#pragma once

#include "profile/profile.h"
#include "query/query.h"

/* A text that does not apply to the grouping is empty, and a number 0. */
struct row {
    const char *name;
    const char *module;
    const char *file;
    uint32_t line;
    bool managed;
    enum tier tier; /* the one with most of its own weight, or else that of its first frame */
    uint64_t self;
    uint64_t total;
};

struct rows {
    const struct profile *profile;
    enum grouping by;
    VECTOR(struct row) all; /* row 0 is none */
    uint32_t *of_frame;
    uint32_t of_tier[TIER_COUNT];
    struct interner keys;
    struct arena names;
};

void rows_init(struct rows *rows, const struct profile *profile, enum grouping by);
void rows_free(struct rows *rows);

/* Both add the row if it is new. With BY_TIER, a row depends on more than the frame. */
uint32_t rows_of_frame(struct rows *rows, uint32_t frame);
uint32_t rows_of_tier(struct rows *rows, enum tier tier);

/* With these groupings a sample has one row, whatever its stack. */
static inline bool rows_ignore_stacks(const struct rows *rows)
{
    return rows->by == BY_STATE || rows->by == BY_LABEL;
}

uint32_t rows_of_context(struct rows *rows, const struct profile_context *context,
                         const char *label_key);

/* Whether neighbouring frames of one row are one node: a call within a module is no step. */
bool rows_are_coarse(const struct rows *rows);

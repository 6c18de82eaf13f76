/* What changed between the sides of a comparison, and whether by more than noise. */
#pragma once

#include "query/diff/pace.h"

/* The chance that all the intervals of one comparison hold, together. */
#define CHANGES_CONFIDENCE 0.99
#define CHANGES_USUAL_MIN_PERCENT 0.1

struct change_options {
    enum pace_policy pace;
    double min_percent; /* of the whole: a smaller change is none */
};

enum verdict {
    VERDICT_NONE,
    VERDICT_MORE,
    VERDICT_LESS
};

/* Means over the runs of a side, at the common pace. */
struct estimate {
    double before;
    double after;
    double margin; /* of the change, either way */
    enum verdict verdict;
};

struct change {
    uint32_t row;
    struct estimate self;
    struct estimate total;
};

struct changes {
    const struct comparison *comparison;
    struct noise noise;
    struct pace pace;
    double measured[SIDE_COUNT]; /* the mean of the runs' weights, whatever their pace */
    struct estimate whole;
    VECTOR(struct change) rows; /* those with a verdict first, and the largest first */
    size_t tests;               /* how many the intervals allow for */
};

void changes_make(const struct comparison *comparison, const struct change_options *options,
                  struct changes *changes);
void changes_free(struct changes *changes);

static inline double estimate_change(const struct estimate *estimate)
{
    return estimate->after - estimate->before;
}

/* Whether it grew beyond noise, and by more than this share of what it was. */
static inline bool estimate_grew_by(const struct estimate *estimate, double percent)
{
    return estimate->verdict == VERDICT_MORE &&
           100 * estimate_change(estimate) > percent * estimate->before;
}

static inline const struct row *changes_row(const struct changes *changes,
                                            const struct change *change)
{
    return &changes->comparison->rows.items[change->row].row;
}

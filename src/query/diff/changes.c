#include "query/diff/changes.h"

#include <math.h>

#include "query/diff/statistics.h"

/* In all runs together. Fewer can never be told from noise, and so need no allowance. */
#define LEAST_TESTED_SAMPLES 7

struct judge {
    const struct changes *changes;
    double least;    /* of a change that matters */
    double critical; /* standard errors in a margin */
};

static void read_row(const struct comparison *comparison, uint32_t row, double *self, double *total)
{
    for (size_t i = 0; i < comparison->runs.count; i++) {
        self[i] = (double)comparison->runs.items[i].self[row];
        total[i] = (double)comparison->runs.items[i].total[row];
    }
}

static bool is_tested(const struct judge *judge, const double *values)
{
    const struct comparison *comparison = judge->changes->comparison;
    double samples = 0;
    double most = 0;
    for (size_t i = 0; i < comparison->runs.count; i++) {
        samples += values[i] / comparison->runs.items[i].grain;
        most = fmax(most, values[i] * judge->changes->noise.scales[i]);
    }
    return samples >= LEAST_TESTED_SAMPLES && most >= judge->least;
}

/* A caller that only passes its time on has its callee's numbers: that is one test, not two. */
static size_t count_tests(const struct judge *judge, double *self, double *total)
{
    const struct comparison *comparison = judge->changes->comparison;
    size_t size = comparison->runs.count * sizeof *self;
    CLEANUP(interner_free) struct interner distinct = {0};
    for (uint32_t row = 1; row < comparison->rows.count; row++) {
        read_row(comparison, row, self, total);
        if (is_tested(judge, self))
            interner_add(&distinct, self, size, NULL);
        if (is_tested(judge, total))
            interner_add(&distinct, total, size, NULL);
    }
    return distinct.keys.count + 1;
}

static struct estimate estimate(const struct judge *judge, const double *values)
{
    const struct changes *changes = judge->changes;
    struct spread spread = noise_spread(&changes->noise, values);
    struct estimate result = {.before = spread.means[SIDE_BEFORE],
                              .after = spread.means[SIDE_AFTER]};
    result.margin = judge->critical * sqrt(noise_variance(&changes->noise, &spread) +
                                           changes->pace.variance * result.after * result.after);
    double change = estimate_change(&result);
    if (is_tested(judge, values) && fabs(change) > result.margin && fabs(change) >= judge->least)
        result.verdict = change > 0 ? VERDICT_MORE : VERDICT_LESS;
    return result;
}

static int compare_estimates(const struct estimate *a, const struct estimate *b)
{
    return COMPARE(fabs(estimate_change(b)), fabs(estimate_change(a)));
}

static int rank_of(const struct change *change)
{
    return change->self.verdict ? 0 : change->total.verdict ? 1 : 2;
}

static int clearest_first(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    if (rank_of(a) != rank_of(b))
        return COMPARE(rank_of(a), rank_of(b));
    int order = rank_of(a) == 1 ? 0 : compare_estimates(&a->self, &b->self);
    order = order ? order : compare_estimates(&a->total, &b->total);
    /* Of callers with one change, the nearest has the least. */
    order = order ? order : COMPARE(a->total.before, b->total.before);
    return order ? order : COMPARE(a->row, b->row);
}

void changes_make(const struct comparison *comparison, const struct change_options *options,
                  struct changes *changes)
{
    size_t runs = comparison->runs.count;
    *changes = (struct changes){.comparison = comparison};
    changes->noise = (struct noise){comparison, allocate_zeroed(runs, sizeof(double)), 0};
    changes->pace = pace_find(&changes->noise, options->pace, 1 - CHANGES_CONFIDENCE);

    AUTO_FREE double *wholes = allocate_zeroed(runs, sizeof *wholes);
    AUTO_FREE double *self = allocate_zeroed(runs, sizeof *self);
    AUTO_FREE double *total = allocate_zeroed(runs, sizeof *total);
    for (size_t i = 0; i < runs; i++) {
        const struct compared_run *run = &comparison->runs.items[i];
        wholes[i] = run->weight;
        changes->measured[run->side] += run->weight / (double)comparison->run_counts[run->side];
    }
    struct judge judge = {changes, changes->measured[SIDE_BEFORE] * options->min_percent / 100, 0};
    changes->tests = count_tests(&judge, self, total);
    unsigned degrees = noise_degrees(comparison);
    judge.critical = statistics_critical_value((1 - CHANGES_CONFIDENCE) / (double)changes->tests,
                                               degrees ? degrees + NOISE_PRIOR_DEGREES : 0);
    changes->whole = estimate(&judge, wholes);
    for (uint32_t row = 1; row < comparison->rows.count; row++) {
        read_row(comparison, row, self, total);
        struct change change = {row, estimate(&judge, self), estimate(&judge, total)};
        if (change.total.before + change.total.after > 0)
            vector_push(&changes->rows, change);
    }
    vector_sort(&changes->rows, clearest_first);
}

void changes_free(struct changes *changes)
{
    free(changes->noise.scales);
    vector_free(&changes->rows);
}

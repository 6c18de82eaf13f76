#include "query/diff/pace.h"

#include <math.h>

#include "query/diff/statistics.h"

#define MOST_VOTERS 32
#define LEAST_VOTER_SAMPLES 50 /* in each run */

/* A heavy row is one voter, however heavy. Light ones vote together. */
struct voters {
    size_t count;
    size_t runs;
    double *weights; /* for each voter, by run */
};

struct candidate {
    double samples;
    uint32_t row;
};

static double *voter_weights(const struct voters *voters, size_t voter)
{
    return &voters->weights[voter * voters->runs];
}

static int heaviest_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->row, b->row);
}

static void gather_voters(const struct comparison *comparison, struct voters *voters)
{
    size_t count = comparison->rows.count;
    AUTO_FREE struct candidate *candidates = allocate_zeroed(count, sizeof *candidates);
    double all = 0;
    for (uint32_t row = 0; row < count; row++) {
        candidates[row].row = row;
        vector_each (run, &comparison->runs)
            candidates[row].samples += (double)run->self[row] / run->grain;
        all += candidates[row].samples;
    }
    qsort(candidates, count, sizeof *candidates, heaviest_first);
    double enough = fmax(all / MOST_VOTERS, LEAST_VOTER_SAMPLES * (double)voters->runs);
    double gathered = 0;
    for (size_t i = 0; i < count && voters->count < MOST_VOTERS; i++) {
        double *weights = voter_weights(voters, voters->count);
        for (size_t run = 0; run < voters->runs; run++)
            weights[run] += (double)comparison->runs.items[run].self[candidates[i].row];
        gathered += candidates[i].samples;
        if (gathered >= enough) {
            voters->count++;
            gathered = 0;
        }
    }
}

static struct spread voter_spread(const struct noise *noise, const struct voters *voters,
                                  size_t voter)
{
    return noise_spread(noise, voter_weights(voters, voter));
}

static void find_excess(struct noise *noise, const struct voters *voters)
{
    if (!voters->count || !noise_degrees(noise->comparison))
        return;
    double votes[MOST_VOTERS];
    for (size_t i = 0; i < voters->count; i++) {
        struct spread spread = voter_spread(noise, voters, i);
        votes[i] = noise_excess(noise, &spread);
    }
    noise->excess = fmax(0, statistics_median(votes, voters->count));
}

/* One more sample on both sides keeps a row that came or went finite. */
static double log_ratio(double part, double whole, double grain)
{
    return log((part + grain) / (whole + grain));
}

/* Brings each run to the pace of its side. Returns the variance of the logarithm of a pace. */
static double level_runs(struct noise *noise, const struct voters *voters)
{
    const struct comparison *comparison = noise->comparison;
    struct spread spreads[MOST_VOTERS];
    for (size_t i = 0; i < voters->count; i++)
        spreads[i] = voter_spread(noise, voters, i);
    double squares = 0;
    for (size_t r = 0; r < voters->runs; r++) {
        const struct compared_run *run = &comparison->runs.items[r];
        double votes[MOST_VOTERS];
        for (size_t i = 0; i < voters->count; i++)
            votes[i] =
                log_ratio(voter_weights(voters, i)[r], spreads[i].means[run->side], run->grain);
        double slowness = statistics_median(votes, voters->count);
        noise->scales[r] = exp(-slowness);
        squares += slowness * slowness;
    }
    return squares / MAX(noise_degrees(comparison), 1);
}

static struct pace compare_sides(const struct noise *noise, const struct voters *voters)
{
    double votes[MOST_VOTERS];
    double precision = 0;
    for (size_t i = 0; i < voters->count; i++) {
        struct spread spread = voter_spread(noise, voters, i);
        const double *means = spread.means;
        votes[i] = log_ratio(means[SIDE_AFTER], means[SIDE_BEFORE],
                             fmin(spread.grains[SIDE_BEFORE], spread.grains[SIDE_AFTER]));
        precision +=
            (means[SIDE_BEFORE] + means[SIDE_AFTER]) / 2 / sqrt(noise_variance(noise, &spread));
    }
    statistics_median(votes, voters->count);
    /* Anything between the two middle votes is a median: take the one that assumes least. */
    double middle = fmax(votes[(voters->count - 1) / 2], fmin(0, votes[voters->count / 2]));
    return (struct pace){PACE_REMOVED, exp(middle),
                         M_PI_2 * (double)voters->count / (precision * precision)};
}

static enum pace_fate judge(const struct comparison *comparison, struct pace pace,
                            double run_variance, double chance)
{
    const size_t *counts = comparison->run_counts;
    double size = fabs(log(pace.ratio));
    double error = sqrt(pace.variance + run_variance / (double)counts[SIDE_BEFORE] +
                        run_variance / (double)counts[SIDE_AFTER]);
    unsigned degrees = noise_degrees(comparison);
    if (degrees && size > statistics_critical_value(chance, degrees) * error)
        return PACE_REAL;
    return size > log(PACE_LIMIT) ? PACE_TOO_LARGE : PACE_REMOVED;
}

static void leave_unscaled(struct noise *noise, const struct voters *voters)
{
    for (size_t run = 0; run < voters->runs; run++)
        noise->scales[run] = 1;
    find_excess(noise, voters);
}

struct pace pace_find(struct noise *noise, enum pace_policy policy, double chance)
{
    const struct comparison *comparison = noise->comparison;
    size_t runs = comparison->runs.count;
    AUTO_FREE double *weights = allocate_zeroed(MOST_VOTERS * runs, sizeof *weights);
    struct voters voters = {.runs = runs, .weights = weights};
    gather_voters(comparison, &voters);
    leave_unscaled(noise, &voters);
    if (policy == PACE_KEEP || (policy == PACE_AUTO && !comparison->follows_speed))
        return (struct pace){PACE_NOT_SOUGHT, 1, 0};
    if (voters.count < 2)
        return (struct pace){PACE_UNKNOWN, 1, 0};

    double run_variance = level_runs(noise, &voters);
    find_excess(noise, &voters);
    struct pace pace = compare_sides(noise, &voters);
    if (policy == PACE_AUTO)
        pace.fate = judge(comparison, pace, run_variance, chance);
    if (pace.fate != PACE_REMOVED) {
        leave_unscaled(noise, &voters);
        return (struct pace){pace.fate, pace.ratio, 0};
    }
    for (size_t run = 0; run < runs; run++)
        noise->scales[run] /= comparison->runs.items[run].side == SIDE_AFTER ? pace.ratio : 1;
    return pace;
}

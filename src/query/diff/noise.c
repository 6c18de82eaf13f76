#include "query/diff/noise.h"

#include <math.h>

#include "query/diff/statistics.h"

struct spread noise_spread(const struct noise *noise, const double *values)
{
    const struct comparison *comparison = noise->comparison;
    struct spread spread = {0};
    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct compared_run *run = &comparison->runs.items[i];
        double share = noise->scales[i] / (double)comparison->run_counts[run->side];
        spread.means[run->side] += values[i] * share;
        spread.grains[run->side] += run->grain * share;
    }
    for (size_t i = 0; i < comparison->runs.count; i++) {
        enum side side = comparison->runs.items[i].side;
        spread.squares[side] += pow(values[i] * noise->scales[i] - spread.means[side], 2);
        spread.sampling[side] = spread.means[side] * spread.grains[side];
    }
    return spread;
}

double noise_excess(const struct noise *noise, const struct spread *spread)
{
    double beyond = 0;
    double size = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double degrees = (double)noise->comparison->run_counts[side] - 1;
        beyond +=
            spread->squares[side] / statistics_variance_median(noise_degrees(noise->comparison)) -
            degrees * spread->sampling[side];
        size += degrees * spread->means[side] * spread->means[side];
    }
    return size > 0 ? beyond / size : 0;
}

/* If nothing changed, a side that caught few samples of something was merely unlucky. */
static double variance_if_unchanged(const struct noise *noise, const struct spread *spread)
{
    double samples = 0;
    double exposure = 0;
    double coarseness = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double rate = (double)noise->comparison->run_counts[side] / spread->grains[side];
        samples += spread->means[side] * rate;
        exposure += rate;
        coarseness += 1 / rate;
    }
    return samples / exposure * coarseness;
}

double noise_variance(const struct noise *noise, const struct spread *spread)
{
    const size_t *counts = noise->comparison->run_counts;
    double expected[SIDE_COUNT];
    double surprise = NOISE_PRIOR_DEGREES;
    double degrees = NOISE_PRIOR_DEGREES;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        expected[side] = spread->sampling[side] + noise->excess * pow(spread->means[side], 2);
        if (expected[side] > 0) {
            surprise += spread->squares[side] / expected[side];
            degrees += (double)counts[side] - 1;
        }
    }
    double variance = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        variance += fmax(expected[side] * surprise / degrees, spread->sampling[side]) /
                    (double)counts[side];
    return fmax(variance, variance_if_unchanged(noise, spread));
}

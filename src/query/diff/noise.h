/*
 * How far a mean of runs may be off. The sampling error is the floor. With several runs, their
 * spread counts; but a few runs tell a spread badly, so it is blended with what is typical.
 */
#pragma once

#include "query/diff/comparison.h"

/* What the typical spread counts for, in degrees of freedom. */
#define NOISE_PRIOR_DEGREES 4

struct noise {
    const struct comparison *comparison;
    double *scales; /* by run: what brings it to the common pace */
    double excess;  /* the typical variance beyond sampling, over the square of the mean */
};

/* Of one quantity, after scaling. */
struct spread {
    double means[SIDE_COUNT];
    double squares[SIDE_COUNT];  /* of the deviations from the mean, summed */
    double sampling[SIDE_COUNT]; /* the variance of one run that sampling alone gives */
    double grains[SIDE_COUNT];
};

/* The degrees of freedom in the spread between runs. */
static inline unsigned noise_degrees(const struct comparison *comparison)
{
    return comparison->runs.count - SIDE_COUNT;
}

/* `values` has one for each run. */
struct spread noise_spread(const struct noise *noise, const double *values);

/* What one quantity says of `excess`, as a median would need it. Only with several runs. */
double noise_excess(const struct noise *noise, const struct spread *spread);

/* Of the difference between the means. */
double noise_variance(const struct noise *noise, const struct spread *spread);

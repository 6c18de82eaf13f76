/*
 * A busy or a hot machine slows everything alike, by far more than the sampling error. That common
 * factor, the pace, is the median over the rows, so a change in a few of them does not move it.
 */
#pragma once

#include "query/diff/noise.h"

/* Beyond this factor, a change of everything is not put down to the machine. */
#define PACE_LIMIT 1.25

enum pace_policy {
    PACE_AUTO,
    PACE_KEEP,
    PACE_REMOVE
};

enum pace_fate {
    PACE_REMOVED,
    PACE_NOT_SOUGHT, /* by the policy, or since the event does not follow the machine's speed */
    PACE_UNKNOWN,    /* too few rows have enough samples */
    PACE_TOO_LARGE,
    PACE_REAL, /* beyond its spread between runs */
};

struct pace {
    enum pace_fate fate;
    double ratio;    /* after, over before */
    double variance; /* that its removal adds, over the square of a mean */
};

/* Also sets the scales and the excess of the noise. `chance` is that of a false alarm. */
struct pace pace_find(struct noise *noise, enum pace_policy policy, double chance);

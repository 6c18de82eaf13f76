/* The processor's time-stamp counter in terms of CLOCK_MONOTONIC, by reading both together twice.
 */
#pragma once

#include <stdint.h>

struct tsc_reading {
    uint64_t ticks;
    uint64_t time;
};

/* All zero is a clock that has not been calibrated. */
struct tsc_clock {
    struct tsc_reading first;
    struct tsc_reading last;
};

/* The first call takes a millisecond; each later one makes recent stamps more exact. */
void tsc_clock_calibrate(struct tsc_clock *clock);

/* 0 for a stamp that has no such time. */
uint64_t tsc_clock_time(const struct tsc_clock *clock, uint64_t ticks);

#include "target/tsc_clock.h"

#include <x86intrin.h>

#include "base/clock.h"

#define ATTEMPTS 4
#define SHORTEST_SPAN MILLISECOND

/* The best of a few, since we may be interrupted between the two clocks. */
static struct tsc_reading read_both(void)
{
    struct tsc_reading best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t before = __rdtsc();
        uint64_t time = clock_now();
        uint64_t width = __rdtsc() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct tsc_reading){before + width / 2, time};
        }
    }
    return best;
}

void tsc_clock_calibrate(struct tsc_clock *clock)
{
    if (!clock->first.time)
        clock->first = read_both();
    do
        clock->last = read_both();
    while (clock->last.time - clock->first.time < SHORTEST_SPAN);
}

uint64_t tsc_clock_time(const struct tsc_clock *clock, uint64_t ticks)
{
    long double tick = (long double)(clock->last.time - clock->first.time) /
                       (long double)(clock->last.ticks - clock->first.ticks);
    long double time = clock->last.time + ((long double)ticks - clock->last.ticks) * tick;
    return time > 0 && time < INT64_MAX ? (uint64_t)time : 0;
}

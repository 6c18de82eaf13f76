#include "sampler/perf_sizes.h"

#include "base/clock.h"

/* How long the recorder may be busy elsewhere without a loss: what we aim for, and accept. */
#define GOOD_SLACK (200 * MILLISECOND)
#define LEAST_SLACK (32 * MILLISECOND)

#define SAMPLE_RING_MOST (8 * MIB)
#define ALL_SAMPLE_RINGS_MOST (64 * MIB)
#define NEWS_RING_MOST (256 * KIB)
#define SAMPLE_TO_NEWS_RING 4
#define LEAST_SAMPLES_IN_RING 4
/* The program pays for each byte copied, so a larger ring does not buy a larger copy. */
#define MOST_COPIED_IN_LEAST_SLACK (4 * MIB)
/* The kernel counts samples by the tick, and so throttles a little below its limit. */
#define USABLE_PERCENT_OF_RATE 90

uint64_t perf_fit_interval(uint64_t interval, int64_t most_rate)
{
    if (most_rate <= 0)
        return interval;
    return MAX(interval, SECOND * 100 / USABLE_PERCENT_OF_RATE / (uint64_t)most_rate);
}

size_t perf_news_ring_size(size_t sample_ring_size)
{
    return MAX(PERF_PAGE, MIN(NEWS_RING_MOST, sample_ring_size / SAMPLE_TO_NEWS_RING));
}

/* Each ring has a page of control words too. */
static uint64_t locked_bytes(size_t sample_ring_size, size_t cpus)
{
    return (uint64_t)cpus *
           (sample_ring_size + perf_news_ring_size(sample_ring_size) + 2 * PERF_PAGE);
}

size_t perf_sample_ring_size(uint64_t interval, size_t stack_size, size_t cpus, uint64_t budget)
{
    uint64_t good = MAX(stack_size, STACK_COPY_LEAST) * GOOD_SLACK / interval;
    size_t size = SAMPLE_RING_SMALL;
    while (size < good && size < SAMPLE_RING_MOST && 2 * size * cpus <= ALL_SAMPLE_RINGS_MOST)
        size *= 2;
    while (size > SAMPLE_RING_LEAST && locked_bytes(size, cpus) > budget)
        size /= 2;
    return size;
}

uint32_t perf_fit_stack(size_t wanted, bool fixed, uint64_t interval, size_t ring_size)
{
    size_t room = ring_size / 2;
    if (!fixed) {
        uint64_t samples = MAX(LEAST_SLACK / interval, LEAST_SAMPLES_IN_RING);
        room =
            MAX(MIN(ring_size, MOST_COPIED_IN_LEAST_SLACK) / samples / KIB * KIB, STACK_COPY_LEAST);
    }
    size_t size = MIN(wanted, MIN(room, STACK_COPY_MOST));
    return size / sizeof(uint64_t) * sizeof(uint64_t);
}

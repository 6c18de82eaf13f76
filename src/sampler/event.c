#include "sampler/event.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/clock.h"

#define WALL "wall"
#define MILLION UINT64_C(1000000)

const struct event events[EVENT_COUNT] = {
    {"cpu", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, SECOND, 1},
    {WALL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, SECOND, 1},
    /* Chosen so that the highest rate samples every fault. */
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, SECOND / EVENT_SHORTEST_INTERVAL,
     16},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 3000 * MILLION, 2},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 5000 * MILLION, 4},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 20 * MILLION, 8},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, 100 * MILLION, 8},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 1000 * MILLION, 4},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 20 * MILLION, 8},
};

const struct event *event_find(const char *name)
{
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        if (strcmp(events[i].name, name) == 0)
            return &events[i];
    }
    return NULL;
}

bool event_is_wall(const char *name)
{
    return strcmp(name, WALL) == 0;
}

bool event_is_time(const struct event *event)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CPU_CLOCK;
}

uint64_t event_period(const struct event *event, uint64_t interval)
{
    if (event_is_time(event))
        return interval;
    /* An odd period does not keep step with loops over a power of two. */
    return (uint64_t)((double)event->usual_rate * (double)interval / (double)SECOND) | 1;
}

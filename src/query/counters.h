/*
 * The counters of a selection's processes, over its times. A value holds until the next, or until
 * its process ends, so one that was set before a chosen time still counts in it.
 */
#pragma once

#include "query/selection.h"

/* The recorder's own, all in bytes. */
#define COUNTER_RESIDENT "resident memory"
#define COUNTER_HEAP_USED "heap used"
#define COUNTER_HEAP_SIZE "heap size"
#define COUNTER_MALLOC "malloc in use"

struct counter_point {
    uint64_t time;
    int64_t value;
};

struct counter {
    const struct profile_process *process;
    const char *name;
    const char *unit;
    int64_t minimum;
    int64_t maximum;
    double mean;                         /* by time; the last value, if none held for any */
    VECTOR(struct counter_point) series; /* never empty; the earliest first */
};

struct counters {
    VECTOR(struct counter) all; /* by process, then by name */
};

void counters_make(const struct selection *selection, struct counters *counters);

/* Those of one name, in the processes that own the chosen threads. The largest first. */
void counters_make_named(const struct selection *selection, const char *name,
                         struct counters *counters);

/* Whether it is the recorder's own, and so has its place in another section. */
bool counter_is_built_in(const struct counter *counter);

void counters_free(struct counters *counters);

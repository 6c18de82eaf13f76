/*
 * The counters of a selection's processes, over its times. A value holds until the next, or until
 * its process ends, so one that was set before a chosen time still counts in it.
 */
#pragma once

#include "query/selection.h"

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
void counters_free(struct counters *counters);

/* The collectors' pauses in a selection's processes and times. */
#pragma once

#include "query/activities.h"

/*
 * Pauses that were merged each count with their mean. If there are any, `maximum_ns` is only a
 * lower bound, and `p99_ns` an estimate.
 */
struct pause_figures {
    const struct profile_process *process; /* NULL for all */
    const char *name;                      /* of the generation or kind; NULL for all */
    uint64_t count;
    uint64_t merged;
    uint64_t total_ns;
    uint64_t p99_ns;
    uint64_t maximum_ns;
};

struct pauses {
    struct pause_figures total;
    uint64_t span_ns; /* the chosen part of the process's life, if just one has paused */
    VECTOR(struct pause_figures) processes; /* the longest in all first */
    VECTOR(struct pause_figures) kinds;     /* of each process; in the same order */
    VECTOR(struct profile_activity) all;    /* the earliest first */
};

void pauses_make(const struct selection *selection, struct pauses *pauses);
void pauses_free(struct pauses *pauses);

static inline uint64_t pauses_mean_ns(const struct pause_figures *figures)
{
    return figures->count ? figures->total_ns / figures->count : 0;
}

/* The threads of a selection, with their shares of it. */
#pragma once

#include "query/selection.h"
#include "query/states.h"

struct thread_total {
    const struct profile_thread *thread;
    const struct profile_process *process;
    uint64_t samples;
    uint64_t weight;
    uint64_t tiers[TIER_COUNT]; /* in samples */
    struct state_split states;
};

struct thread_totals {
    VECTOR(struct thread_total) all; /* the heaviest first; those with no sample too */
};

void thread_totals_make(const struct selection *selection, struct thread_totals *totals);
void thread_totals_free(struct thread_totals *totals);

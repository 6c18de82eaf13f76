/* What threads were doing when they were sampled: running, runnable, or blocked in some call. */
#pragma once

#include "query/selection.h"

struct call_total {
    const char *call;
    uint64_t samples;
};

/* In samples. All zero is empty. */
struct state_split {
    uint64_t states[THREAD_STATE_COUNT];
    VECTOR(struct call_total) calls; /* of the blocked, where known; once finished, largest first */
    struct map places;
};

void state_split_add(struct state_split *split, const struct profile_context *context,
                     uint64_t samples);
void state_split_finish(struct state_split *split);
void state_split_free(struct state_split *split);

/* Of a whole selection, and finished. */
void state_split_make(const struct selection *selection, struct state_split *split);

bool states_match(const struct profile_context *context, const struct query *query);

/* Fails, and says what there is, if the query names what is neither a state nor a sampled call. */
struct error *states_check(const struct profile *profile, const struct query *query);

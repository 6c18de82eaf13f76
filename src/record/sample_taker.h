/* Turns the sampler's samples, and its losses, into records. The stack bytes are thrown away. */
#pragma once

#include "base/interner.h"
#include "jit/channel_event.h"
#include "record/stack_locations.h"
#include "record/tracker.h"
#include "unwind/unwinder.h"

#define SAMPLED_EVENT_ID 1

struct sample_taker {
    struct tracker *tracker;
    struct sampler *sampler;
    struct unwinder *unwinder;
    struct stack_locations locations;
    uint64_t samples;
    uint64_t lost;
    uint64_t last_deep_time; /* of the latest sample that needed the running process's stack */
    uint64_t deep_run;
    struct interner memo_tags;
    uint32_t memo_tags_segment;
};

void sample_taker_init(struct sample_taker *taker, struct tracker *tracker,
                       struct sampler *sampler);

/* For NEWS_SAMPLE, in a round that reaches the time `round`. */
void sample_taker_take(struct sample_taker *taker, const struct news *news, uint64_t round);

/* The stack that a program sent with an event. `thread` is a blank one of its own, for this walk.
 */
struct stack_memo sample_taker_walk_event(struct sample_taker *taker, struct thread *thread,
                                          const struct event_stack *stack, uint64_t time,
                                          uint64_t round);

/* Whether the next samples will likely need the running process's stack, and so cannot wait. */
bool sample_taker_expects_deep_stacks(const struct sample_taker *taker, uint64_t now);

/* For NEWS_LOST and NEWS_THROTTLED. */
void sample_taker_count_loss(struct sample_taker *taker, const struct news *news);

void sample_taker_free(struct sample_taker *taker);

/* The stack of one of perf's samples: its call chain, or our own walk over its copy of the stack.
 */
#pragma once

#include "perf_data/kernel.h"
#include "perf_data/tasks.h"
#include "record/stack_locations.h"

struct past_stacks {
    const struct perf_header *header;
    struct journal *journal;
    struct past_kernel kernel;
    struct source_keeper sources; /* keeps none: today's files need not be those of the run */
    struct native_namer *namer;
    struct unwinder *unwinder;
    struct stack_locations locations;
    struct walk chain;                 /* only its frames: those of user space */
    VECTOR(uint64_t) kernel_addresses; /* likewise from the innermost outwards */
    uint32_t guest_location;
};

void past_stacks_init(struct past_stacks *stacks, const struct perf_header *header,
                      struct journal *journal);

/* Fills in the stack, flags and problem of `record`, which has its time. */
void past_stacks_write(struct past_stacks *stacks, struct past_thread *thread,
                       const struct perf_event_attr *attributes, const struct perf_sample *sample,
                       struct sample_record *record);

void past_stacks_free(struct past_stacks *stacks);

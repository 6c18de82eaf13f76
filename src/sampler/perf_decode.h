/* The kernel's records, in the layout that perf_attributes asks for. */
#pragma once

#include "sampler/perf_ring.h"
#include "sampler/sampler.h"

/* What every record says of its origin. */
struct perf_stamp {
    pid_t pid;
    pid_t tid;
    uint64_t time;
    uint64_t event_id; /* of the event that we opened, also where a thread has inherited it */
};

/* These two look at the record at `position` without copying it. */
struct perf_stamp perf_peek_stamp(const struct perf_ring *ring, uint64_t position);
/* The user stack pointer of a sample, or 0. */
uint64_t perf_peek_sp(const struct perf_ring *ring, uint64_t position, bool with_kernel);

/* Fills in all but the time. False for a record that is no news, or is cut short. */
bool perf_decode(struct cursor record, bool with_kernel, struct news *news);

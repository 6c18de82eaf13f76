/* What this machine offers a sampler. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "sampler/perf_attributes.h"

#define LOCKED_MEMORY_FIX \
    "Raise the limit on locked memory (ulimit -l), or end this user's other profilers."
#define RATE_FIX "Raise kernel.perf_event_max_sample_rate with sysctl."

/* Why there are no perf events at all for this user; NULL if there are. */
struct error *perf_machine_denial(void);

/* Finds out, by trying, whether the event can be sampled, and sets `with_kernel` and `counts_lost`.
 */
struct error *perf_machine_probe(struct perf_request *request);

/* Samples a second; 0 if unknown. */
int64_t perf_machine_most_rate(void);

/*
 * Raises our soft limits on descriptors and on locked memory to the hard ones, and makes room for
 * many descriptors. Call it before starting a thread.
 */
void perf_machine_raise_limits(void);

/* The bytes that rings may lock if this user has no others. */
uint64_t perf_machine_ring_budget(size_t cpus);

/* How far our CLOCK_MONOTONIC is ahead of the kernel's: not 0 only in a time namespace. */
int64_t perf_machine_clock_offset(void);

uint64_t perf_machine_tick(void);

/*
 * Rings when any of some threads is given a processor or leaves one. The rings of samples cannot
 * say so: waking for each sample would cost a busy program an interrupt every time.
 */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "sampler/perf_ring.h"

/* All zero is one that is not set. */
struct perf_bell {
    bool is_set;
    int descriptor; /* while it is set: becomes readable when it rings */
    VECTOR(struct perf_ring) rings;
};

/* False if a thread has gone, or descriptors, locked memory or rights are short. */
bool perf_bell_set(struct perf_bell *bell, const pid_t *threads, size_t count);

bool perf_bell_has_rung(const struct perf_bell *bell);
void perf_bell_clear(struct perf_bell *bell);

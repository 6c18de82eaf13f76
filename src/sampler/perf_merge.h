/* Reads all streams as one, in order of time, and accounts for what is missing from them. */
#pragma once

#include "sampler/perf_stream.h"
#include "sampler/sampler.h"

/* Set the first group of fields, and leave the rest zero. */
struct perf_merge {
    VECTOR(struct perf_stream) streams;
    bool with_kernel;
    bool may_repeat;      /* some thread may carry two events for one stream */
    uint64_t interval;    /* between samples, for the estimate of throttled ones */
    uint64_t tick;        /* the longest that the kernel throttles a running thread */
    int64_t clock_offset; /* of our time namespace, which the kernel's stamps ignore */

    VECTOR(struct perf_stream *) ready; /* those with records in this round */
    struct perf_stream *lent;           /* whose first record the recorder is looking at */
    size_t audited;                     /* how many streams this round has checked for losses */
    uint64_t round_time;
    uint64_t reached;        /* no later news is given an earlier time */
    uint64_t throttled_time; /* that has not been reported as samples yet */
    struct buffer spare;
};

/* The clock must have been read before the call: then whatever led up to `now` is in the rings. */
void perf_merge_begin_round(struct perf_merge *merge, uint64_t now);

/* As `sampler_next` and `sampler_highest_later_sp`. */
bool perf_merge_next(struct perf_merge *merge, struct news *news);
uint64_t perf_merge_highest_later_sp(const struct perf_merge *merge, pid_t tid);

/* Closes the streams too. */
void perf_merge_free(struct perf_merge *merge);

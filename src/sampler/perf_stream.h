/*
 * One ring on one CPU, and the events that write into it. Each CPU has two: samples go to one and
 * all other news to the other, so that a flood of samples cannot cost a mapping.
 *
 * The ring belongs to an idle event on the recorder itself. An event on the target would hang up
 * when its thread ended, and then could no longer be polled for the threads that remain.
 */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/vector.h"
#include "sampler/perf_ring.h"

struct perf_stream {
    int cpu;
    bool carries_samples;
    int owner;
    struct perf_ring ring;
    VECTOR(int) writers;

    /* The rest is the reader's. */
    uint64_t round_end;    /* the ring's head when the round began */
    uint64_t next_time;    /* of the record at the tail */
    bool was_full;         /* so there may be losses that no record has told of yet */
    uint64_t lost_told;    /* by the kernel's records */
    uint64_t lost_passed;  /* on to the recorder */
    uint64_t throttled_at; /* or 0 */
    struct map speakers;   /* for each thread, the one event that we listen to */
    pid_t last_ended;      /* a thread that is still among the speakers */
};

/* The system call. Returns -1 with errno set. */
int perf_open_event(const struct perf_event_attr *attributes, pid_t tid, int cpu);

/* These two return 0 or an errno. The stream is to be closed either way. */
int perf_stream_open(struct perf_stream *stream, int cpu, bool carries_samples, size_t size);
int perf_stream_follow(struct perf_stream *stream, const struct perf_event_attr *attributes,
                       pid_t tid);

void perf_stream_enable(const struct perf_stream *stream, bool enabled);

/* All that its events have lost so far; 0 if the kernel does not count that. */
uint64_t perf_stream_count_lost(const struct perf_stream *stream);

void perf_stream_close(struct perf_stream *stream);

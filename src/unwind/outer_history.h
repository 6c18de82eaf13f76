/*
 * What one thread's outer frames were at earlier reads of the running process. A thread can return
 * to its root and descend again, by another way, between a sample and the read; the copy's own
 * frames then look untouched. Comparing the reads with each other shows that this is going on.
 */
#pragma once

#include "unwind/walk.h"

/* All zero is empty. */
struct outer_history {
    VECTOR(uint64_t) addresses; /* from the root inwards */
    uint64_t read_time;         /* of the last read */
    uint64_t steady_since;      /* the first read that found these frames */
    uint64_t distrusted_until;  /* at least the last read that contradicted a recent one */
    uint32_t restlessness;      /* a moving average of how often that happens */
};

/*
 * Takes in frames, innermost first, that were read at `read_time` for a sample at `sample_time`.
 * False if they may well have changed in between.
 */
bool outer_history_confirms(struct outer_history *history, const struct frame *frames, size_t count,
                            uint64_t sample_time, uint64_t read_time);

/*
 * After that: whether the frames have been seen to stay for much longer than the sample waited.
 * A thread that went on working meanwhile needs this evidence too.
 */
bool outer_history_outlasts(const struct outer_history *history, uint64_t sample_time);

void outer_history_free(struct outer_history *history);

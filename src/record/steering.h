/*
 * How a running recording is started, stopped, cleared and saved: by `jitsight control`, and by the
 * profiled program itself.
 *
 * An order takes effect among the samples as of its time, so it must be given before the samples
 * after that time are taken: between `sampler_begin_round` and the round's first news is early
 * enough. One that comes later takes effect at once. A stop is then exact. A start is exact only
 * while the sampler still runs, as it does for a moment after a stop; otherwise samples begin when
 * the order arrives.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

enum steering_action {
    STEERING_START,
    STEERING_STOP,
    STEERING_CLEAR,     /* forgets all samples so far */
    STEERING_SNAPSHOT,  /* writes what the recording holds to a file of its own, and goes on */
    STEERING_HEAP_SHOT, /* only for a client */
    STEERING_COLLECT_AND_START,
    STEERING_ACTION_COUNT,
};

struct steering_order {
    enum steering_action action;
    uint64_t time; /* 0, or one in the future, is now */

    /*
     * For a snapshot; NULL or "" for the next of OUTPUT's numbered names. A program's path starts
     * from its own working directory. It is used only if the program has our user and our root
     * directory, and for root only if it ends in ".jitsight": otherwise the snapshot gets a
     * numbered name, and a note says so.
     */
    const char *path;

    pid_t program; /* the profiled process that asks, or 0 */

    /* Only without a `program`: the socket of a client that waits for the outcome. It is taken. */
    int client;
};

struct recording;

/*
 * Never blocks, and trusts nothing in the order, which it copies. What goes wrong with a program's
 * order becomes a note in the recording. May be called at any point of a round.
 */
void recording_steer(struct recording *recording, const struct steering_order *order);

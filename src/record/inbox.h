/*
 * The programs' events: markers, counters, orders. Each round takes them from their rings, up to a
 * budget that leaves time for the samples, and handles them in order of time among the sampler's
 * news, so that an event sees the threads and the code of its own moment.
 */
#pragma once

#include "jit/channel.h"
#include "record/event_queue.h"
#include "record/roster.h"

struct recording;

/* All zero is empty. */
struct inbox {
    VECTOR(struct inbox_ring {
        struct channel *channel;
        uint64_t backlog;
        uint64_t dropped; /* of its own count, what is in the inbox's */
    }) rings;
    struct event_queue queue;
    struct roster paused; /* counters that wait for sampling to start again */
    uint64_t round;
    uint64_t dropped;
    uint32_t snapshots_awaited; /* the scribe's count once all saves have succeeded; or 0 */
    bool save_failed;
};

/* Takes a channel that is not for code. */
void inbox_add_channel(struct inbox *inbox, struct channel *channel);

/* Before the first news of a round that reaches the time `round`. */
void inbox_begin_round(struct recording *recording, uint64_t round);

/* Before any news of that time. */
void inbox_reach(struct recording *recording, uint64_t time);

/* Before a program's order to save is given. No order is confirmed until the file is written. */
void inbox_await_snapshot(struct recording *recording);

/* After the last news of the round. Programs that wait for their orders go on. */
void inbox_end_round(struct recording *recording);

/* Before a flush: says how many events have been dropped so far. */
void inbox_note_drops(struct recording *recording);

void inbox_free(struct inbox *inbox);

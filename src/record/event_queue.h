/* The programs' events of one round, which wait for their turn among the sampler's news. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/vector.h"
#include "jit/channel_event.h"

/* All zero is empty. */
struct event_queue {
    VECTOR(struct queued_event {
        uint64_t time;
        size_t offset;
        uint32_t size;
        uint32_t type;
        pid_t pid;
    }) events;
    struct buffer bodies;
    size_t taken;
    bool is_unsorted;
};

/* Copies the body. Its time is taken to be no later than `round`, and `round` if it has none. */
void event_queue_add(struct event_queue *queue, pid_t pid, uint32_t type, struct cursor body,
                     uint64_t round);

/*
 * The earliest event, unless it is later than `time`. It lasts until the queue is added to or
 * cleared. One that makes no sense has failed fields.
 */
bool event_queue_next(struct event_queue *queue, uint64_t time, pid_t *pid,
                      struct program_event *event);

void event_queue_clear(struct event_queue *queue);
void event_queue_free(struct event_queue *queue);

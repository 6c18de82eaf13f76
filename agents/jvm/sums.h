/* Adds up activities of one kind, thread, name and path until the next flush. Nothing is lost. */
#pragma once

#include <pthread.h>

#include "sender_activity.h"

#define SUMS_SLOT_BITS 10

/* All zero but for the sender. */
struct sums {
    struct sender *sender;
    _Atomic bool is_closed;
    pthread_mutex_t flush_lock;
    struct sums_slot {
        pthread_mutex_t lock;
        struct sender_activity sum; /* free if its count is 0 */
    } slots[1 << SUMS_SLOT_BITS];
};

/* For the calling thread. It has a start and a count, and its name lasts for ever. */
void sums_add(struct sums *sums, struct sender_activity activity);

void sums_flush(struct sums *sums);

/* The last flush. Threads run on for a moment in a JVM that has ended, but it names nothing. */
void sums_close(struct sums *sums);

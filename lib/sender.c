#include "sender.h"

#include <time.h>

#include "sender_ring.h"

#define NEARLY_EMPTY (sender_lane_capacity(SENDER_LANE_CODE) / 8)
#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

uint64_t sender_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

bool sender_connect(struct sender *sender)
{
    return sender_link_ring(sender, SENDER_LANE_CODE);
}

static struct channel_message *message_start(struct channel_header *ring, uint32_t offset,
                                             uint32_t size)
{
    struct channel_message *message =
        (struct channel_message *)((char *)ring + CHANNEL_HEADER_SIZE + offset);
    atomic_store_explicit(&message->size, size, memory_order_relaxed);
    return message;
}

void *sender_ring_reserve(struct channel_header *ring, enum sender_lane lane, size_t size,
                          uint32_t limit)
{
    uint32_t capacity = sender_lane_capacity(lane);
    if (size >= capacity)
        return NULL;
    uint32_t whole = sizeof(struct channel_message) + size + -size % CHANNEL_ALIGNMENT;
    uint64_t position = atomic_load(&ring->reserved);
    uint32_t offset = 0;
    uint32_t padding = 0;
    do {
        offset = position & (capacity - 1);
        padding = whole > capacity - offset ? capacity - offset : 0;
        if (position + padding + whole > atomic_load(&ring->released) + limit)
            return NULL;
    } while (!atomic_compare_exchange_weak(&ring->reserved, &position, position + padding + whole));
    if (padding)
        sender_commit(message_start(ring, offset, padding) + 1, CHANNEL_PADDING);
    return message_start(ring, padding ? 0 : offset, whole) + 1;
}

static void count_drop(struct sender *sender, struct channel_header *ring)
{
    uint64_t now = sender_now();
    uint64_t none = 0;
    atomic_compare_exchange_strong(&ring->first_drop_time, &none, now);
    atomic_store(&ring->last_drop_time, now);
    atomic_fetch_add(&ring->dropped, 1);
    sender_link_suspect(sender, now);
}

void *sender_reserve(struct sender *sender, size_t size, enum sender_need need)
{
    struct channel_header *ring = sender_link_ring(sender, SENDER_LANE_CODE);
    if (!ring)
        return NULL;
    uint32_t capacity = sender_lane_capacity(SENDER_LANE_CODE);
    void *body = sender_ring_reserve(ring, SENDER_LANE_CODE, size,
                                     need == SENDER_VITAL ? capacity : capacity / 2);
    if (!body && need == SENDER_VITAL)
        count_drop(sender, ring);
    return body;
}

bool sender_has_recovered(struct sender *sender, uint64_t *drops_seen)
{
    struct channel_header *ring = sender_link_ring(sender, SENDER_LANE_CODE);
    uint64_t dropped = ring ? atomic_load(&ring->dropped) : *drops_seen;
    if (dropped == *drops_seen ||
        atomic_load(&ring->reserved) > atomic_load(&ring->released) + NEARLY_EMPTY)
        return false;
    *drops_seen = dropped;
    return true;
}

void sender_commit(void *body, enum channel_type type)
{
    struct channel_message *message = (struct channel_message *)body - 1;
    atomic_store_explicit(&message->type, type, memory_order_release);
}

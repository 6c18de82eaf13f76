/* The reader's side of one ring that the kernel writes records into. Positions never wrap. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/cursor.h"

struct perf_ring {
    struct perf_event_mmap_page *control; /* NULL if not mapped */
    const uint8_t *data;
    size_t size;   /* a power of two */
    uint64_t tail; /* of the first record that has not been given back */
};

/* False with errno set. */
bool perf_ring_map(struct perf_ring *ring, int descriptor, size_t size);
void perf_ring_unmap(struct perf_ring *ring);

/* The end of what has been written so far. */
static inline uint64_t perf_ring_head(const struct perf_ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/*
 * Records are not always aligned, so the ring's end may split a word. The kernel cuts a copy of the
 * stack where the address space ends, and a 32-bit stack pointer need not be a multiple of 8.
 */
uint64_t perf_ring_word(const struct perf_ring *ring, uint64_t position);

static inline struct perf_event_header perf_ring_header(const struct perf_ring *ring,
                                                        uint64_t position)
{
    uint64_t word = perf_ring_word(ring, position);
    struct perf_event_header header;
    memcpy(&header, &word, sizeof header);
    return header;
}

/* The first `size` bytes: in place, or in `spare` if they are split or not aligned. */
struct cursor perf_ring_peek(const struct perf_ring *ring, size_t size, struct buffer *spare);

/* Gives the first `size` bytes back. Returns the least room that the kernel can have had before. */
size_t perf_ring_release(struct perf_ring *ring, size_t size);

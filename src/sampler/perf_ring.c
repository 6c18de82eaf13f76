#include "sampler/perf_ring.h"

#include <sys/mman.h>

#include "sampler/perf_sizes.h"

bool perf_ring_map(struct perf_ring *ring, int descriptor, size_t size)
{
    /* A ring that we may write to is one whose unread records the kernel will not overwrite. */
    void *pages = mmap(NULL, PERF_PAGE + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (pages == MAP_FAILED)
        return false;
    *ring =
        (struct perf_ring){.control = pages, .data = (uint8_t *)pages + PERF_PAGE, .size = size};
    return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
    if (ring->control)
        munmap(ring->control, PERF_PAGE + ring->size);
    *ring = (struct perf_ring){0};
}

uint64_t perf_ring_word(const struct perf_ring *ring, uint64_t position)
{
    uint64_t word;
    size_t offset = position & (ring->size - 1);
    size_t before_end = ring->size - offset;
    if (before_end >= sizeof word) {
        memcpy(&word, ring->data + offset, sizeof word);
    } else {
        memcpy(&word, ring->data + offset, before_end);
        memcpy((uint8_t *)&word + before_end, ring->data, sizeof word - before_end);
    }
    return word;
}

struct cursor perf_ring_peek(const struct perf_ring *ring, size_t size, struct buffer *spare)
{
    size_t offset = ring->tail & (ring->size - 1);
    size_t before_end = MIN(size, ring->size - offset);
    if (before_end == size && offset % sizeof(uint64_t) == 0)
        return cursor_over(ring->data + offset, size);
    spare->size = 0;
    buffer_add(spare, ring->data + offset, before_end);
    buffer_add(spare, ring->data, size - before_end);
    return cursor_over(spare->bytes, size);
}

size_t perf_ring_release(struct perf_ring *ring, size_t size)
{
    uint64_t old_tail = ring->tail;
    ring->tail += size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_SEQ_CST);
    uint64_t used = perf_ring_head(ring) - old_tail;
    return used < ring->size ? ring->size - used : 0;
}

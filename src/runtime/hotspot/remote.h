/*
 * The JVM's memory, through a cache of pages that lasts for one round of samples. All that is in it
 * was therefore read after those samples were taken. Noticing a collection starts a new round.
 */
#pragma once

#include "target/memory.h"

/* Up to this size a read costs little more than its system call, so small ones take a whole page.
 */
#define REMOTE_PAGE_BYTES 2048

struct remote {
    struct memory *memory;
    struct remote_cache *cache;
    uint64_t round; /* from 1 */
};

void remote_init(struct remote *remote, struct memory *memory);
void remote_begin_round(struct remote *remote);

bool remote_read(struct remote *remote, uint64_t address, void *bytes, size_t size);

struct remote_span {
    uint64_t address;
    size_t size;
};

/*
 * A hint that these will be read next, which saves all but one of the system calls. What is left
 * out, such as all beyond MEMORY_PIECE_LIMIT, is read when it is asked for.
 */
void remote_expect(struct remote *remote, const struct remote_span *spans, size_t count);

/* An unsigned number of 1 to 8 bytes; 0 if it cannot be read. */
uint64_t remote_number(struct remote *remote, uint64_t address, size_t size);

static inline uint64_t remote_pointer(struct remote *remote, uint64_t address)
{
    return remote_number(remote, address, sizeof(uint64_t));
}

/* False, with "" in `text`, unless the whole string fits. */
bool remote_text(struct remote *remote, uint64_t address, char *text, size_t capacity);

void remote_free(struct remote *remote);

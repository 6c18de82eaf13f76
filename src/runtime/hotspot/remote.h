/*
 * The JVM's memory, through a cache of pages that lasts for one round of samples. All that is in it
 * was therefore read after those samples were taken. Noticing a collection starts a new round.
 */
#pragma once

#include "target/memory.h"

struct remote {
    struct memory *memory;
    struct remote_page *pages;
    uint64_t round; /* from 1 */
};

void remote_init(struct remote *remote, struct memory *memory);
void remote_begin_round(struct remote *remote);

bool remote_read(struct remote *remote, uint64_t address, void *bytes, size_t size);

/* An unsigned number of 1 to 8 bytes; 0 if it cannot be read. */
uint64_t remote_number(struct remote *remote, uint64_t address, size_t size);

static inline uint64_t remote_pointer(struct remote *remote, uint64_t address)
{
    return remote_number(remote, address, sizeof(uint64_t));
}

/* False, with "" in `text`, unless the whole string fits. */
bool remote_text(struct remote *remote, uint64_t address, char *text, size_t capacity);

void remote_free(struct remote *remote);

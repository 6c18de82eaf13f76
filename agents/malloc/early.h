/* Memory for what dlsym allocates while we look for the allocator. It is never used twice. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EARLY_CAPACITY 16384

extern char early_memory[EARLY_CAPACITY] __attribute__((visibility("hidden")));

static inline bool early_holds(const void *block)
{
    return (uintptr_t)block - (uintptr_t)early_memory < EARLY_CAPACITY;
}

/* Zeroed, or NULL. */
void *early_allocate(size_t size);

/* Fills `to`, unless either is NULL, with up to `size` bytes of an early block. Returns `to`. */
void *early_move(void *to, const void *block, size_t size);

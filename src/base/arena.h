/* Many small allocations that never move and are freed together. All zero is empty. */
#pragma once

#include <stddef.h>

#include "base/alloc.h"

struct arena {
    struct arena_block *newest;
};

/* Aligned to 8 bytes, and not cleared. */
ALLOCATES void *arena_allocate(struct arena *arena, size_t size);

/* Both put a zero byte after the copy. */
ALLOCATES void *arena_copy(struct arena *arena, const void *bytes, size_t size);
ALLOCATES char *arena_copy_text(struct arena *arena, const char *text);

/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);

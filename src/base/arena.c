#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Blocks start small, because each piece of JIT code has an arena of its own. */
#define FIRST_BLOCK_BYTES ((size_t)128)
#define LARGEST_BLOCK_BYTES ((size_t)256 * 1024)

struct arena_block {
    struct arena_block *older;
    size_t used;
    size_t size;
    uint8_t bytes[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    struct arena_block *block = arena->newest;
    if (!block || block->size - block->used < size) {
        size_t usual = block ? MIN(block->size * 2, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        size_t block_size = MAX(size, usual);
        block = allocate(sizeof *block + block_size);
        *block = (struct arena_block){.older = arena->newest, .size = block_size};
        arena->newest = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_allocate(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_copy_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

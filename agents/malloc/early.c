#include "early.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

#define ALIGNMENT alignof(max_align_t)

alignas(max_align_t) char early_memory[EARLY_CAPACITY];

void *early_allocate(size_t size)
{
    static _Atomic size_t used;
    if (size < EARLY_CAPACITY) {
        size_t whole = (size / ALIGNMENT + 1) * ALIGNMENT;
        size_t offset = atomic_fetch_add(&used, whole);
        if (offset + whole <= EARLY_CAPACITY)
            return early_memory + offset;
    }
    errno = ENOMEM;
    return NULL;
}

void *early_move(void *to, const void *block, size_t size)
{
    if (to && block) {
        size_t rest = early_memory + EARLY_CAPACITY - (const char *)block;
        memmove(to, block, size < rest ? size : rest);
    }
    return to;
}

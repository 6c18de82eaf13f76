/*
 * Gives each distinct run of bytes a number, from 1 up in order of arrival, and keeps a copy that
 * never moves. A struct used as a key must have no padding. All zero is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct interned {
    const char *bytes; /* followed by a zero byte */
    uint32_t size;
    uint32_t same_hash; /* an earlier number with this hash, or 0 */
};

struct interner {
    struct map by_hash;
    VECTOR(struct interned) keys;
    struct arena arena;
};

/* `added` may be NULL. */
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size, bool *added);
uint32_t interner_add_text(struct interner *interner, const char *text);

/* 0 if absent. */
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);

/* Number 0 is the empty text. */
static inline const char *interner_text(const struct interner *interner, uint32_t number)
{
    return number ? interner->keys.items[number - 1].bytes : "";
}

/* Leaves the interner empty and usable. */
void interner_free(struct interner *interner);

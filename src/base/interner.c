#include "base/interner.h"

#include <string.h>
#include <xxhash.h>

static uint32_t find_from(const struct interner *interner, uint32_t number, const void *bytes,
                          size_t size)
{
    while (number) {
        const struct interned *key = &interner->keys.items[number - 1];
        if (key->size == size && (size == 0 || memcmp(key->bytes, bytes, size) == 0))
            break;
        number = key->same_hash;
    }
    return number;
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
    return find_from(interner, map_get(&interner->by_hash, XXH3_64bits(bytes, size)), bytes, size);
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size, bool *added)
{
    uint64_t hash = XXH3_64bits(bytes, size);
    uint32_t newest = map_get(&interner->by_hash, hash);
    uint32_t number = find_from(interner, newest, bytes, size);
    if (added)
        *added = number == 0;
    if (number)
        return number;
    struct interned key = {arena_copy(&interner->arena, bytes, size), size, newest};
    vector_push(&interner->keys, key);
    map_put(&interner->by_hash, hash, interner->keys.count);
    return interner->keys.count;
}

uint32_t interner_add_text(struct interner *interner, const char *text)
{
    return interner_add(interner, text, strlen(text), NULL);
}

void interner_free(struct interner *interner)
{
    map_free(&interner->by_hash);
    vector_free(&interner->keys);
    arena_free(&interner->arena);
}

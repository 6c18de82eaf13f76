#include "base/map.h"

#include <stdlib.h>

#include "base/alloc.h"

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(old.capacity * 2, 8);
    map->entries = allocate_zeroed(map->capacity, sizeof *map->entries);
    map_each (entry, &old)
        *map_probe(map, entry->key) = *entry;
    free(old.entries);
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (!value) {
        map_remove(map, key);
        return;
    }
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    struct map_entry *entry = map_probe(map, key);
    map->count += !entry->value;
    entry->key = key;
    entry->value = value;
}

void map_put_pointer(struct map *map, uint64_t key, void *pointer)
{
    map_put(map, key, (uintptr_t)pointer);
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;
    /* Later entries of the same run move up, so that no search stops at the hole. */
    size_t mask = map->capacity - 1;
    size_t hole = map_probe(map, key) - map->entries;
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        size_t home = map_home(map, map->entries[at].key);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
    for (size_t at = entry ? entry - map->entries + 1 : 0; at < map->capacity; at++) {
        if (map->entries[at].value)
            return &map->entries[at];
    }
    return NULL;
}

/* A hash map from any 64-bit key to a number or pointer that is not zero. All zero is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    union {
        uint64_t value;
        void *pointer;
    };
};

struct map {
    struct map_entry *entries;
    size_t count;
    size_t capacity; /* a power of two */
};

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline size_t map_home(const struct map *map, uint64_t key)
{
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    return (key ^ key >> 29) & (map->capacity - 1);
}

/* The entry of `key`, or a free one. The map has a capacity. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t at = map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

/* 0 if absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_probe(map, key)->value : 0;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
    return map->count ? map_probe(map, key)->pointer : NULL;
}

void map_put(struct map *map, uint64_t key, uint64_t value);
void map_put_pointer(struct map *map, uint64_t key, void *pointer);
void map_remove(struct map *map, uint64_t key);

/* Leaves the map empty and usable. */
void map_free(struct map *map);

/* The first used entry after `entry`, or from the start for NULL. */
struct map_entry *map_next(const struct map *map, const struct map_entry *entry);

/* The map must not change meanwhile. */
#define map_each(entry, map) \
    for (struct map_entry *entry = map_next(map, NULL); entry; (entry) = map_next(map, entry))

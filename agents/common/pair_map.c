#include "common/pair_map.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

#define FIRST_CAPACITY 128
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

void *pages_new(size_t size)
{
    int saved_errno = errno;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    return pages == MAP_FAILED ? NULL : pages;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

/* The entry of this pair, or else the unused one where it belongs. */
static struct pair_entry *seek(const struct pair_map *map, uint64_t first, uint64_t second)
{
    uint64_t mixed = first * GOLDEN_RATIO;
    for (size_t i = ((mixed ^ mixed >> 32) + second) * GOLDEN_RATIO >> 32;; i++) {
        struct pair_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->first || (entry->first == first && entry->second == second))
            return entry;
    }
}

static bool grow(struct pair_map *map)
{
    struct pair_map grown = {.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY,
                             .count = map->count};
    grown.entries = pages_new(grown.capacity * sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct pair_entry *entry = &map->entries[i];
        if (entry->first)
            *seek(&grown, entry->first, entry->second) = *entry;
    }
    pair_map_free(map);
    *map = grown;
    return true;
}

uint64_t *pair_map_find(const struct pair_map *map, uint64_t first, uint64_t second)
{
    struct pair_entry *entry = map->count ? seek(map, first, second) : NULL;
    return entry && entry->first ? &entry->value : NULL;
}

uint64_t *pair_map_at(struct pair_map *map, uint64_t first, uint64_t second)
{
    uint64_t *value = pair_map_find(map, first, second);
    if (value)
        return value;
    if (2 * map->count >= map->capacity && !grow(map))
        return NULL;
    struct pair_entry *entry = seek(map, first, second);
    *entry = (struct pair_entry){first, second, 0};
    map->count++;
    return &entry->value;
}

void pair_map_free(struct pair_map *map)
{
    pages_free(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct pair_map){0};
}

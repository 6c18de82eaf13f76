/* A sorted array of sorted blocks: a look-up is two binary searches, and a change moves little. */
#include "base/range_map.h"

#include <string.h>

#include "base/alloc.h"

#define SHELF_CAPACITY 128

struct range_shelf {
    uint64_t end; /* of its last range: a shelf is never empty */
    size_t count;
    struct range *ranges;
};

/* The first shelf, and the first range on a shelf, that ends after the address. */
static size_t shelf_after(const struct range_map *map, uint64_t address)
{
    size_t low = 0;
    for (size_t left = map->shelves.count; left;) {
        size_t half = left / 2;
        bool before = map->shelves.items[low + half].end <= address;
        low += before ? half + 1 : 0;
        left = before ? left - half - 1 : half;
    }
    return low;
}

static size_t range_after(const struct range_shelf *shelf, uint64_t address)
{
    size_t low = 0;
    for (size_t left = shelf->count; left;) {
        size_t half = left / 2;
        bool before = shelf->ranges[low + half].end <= address;
        low += before ? half + 1 : 0;
        left = before ? left - half - 1 : half;
    }
    return low;
}

const struct range *range_map_next(const struct range_map *map, uint64_t address)
{
    size_t index = shelf_after(map, address);
    if (index == map->shelves.count)
        return NULL;
    const struct range_shelf *shelf = &map->shelves.items[index];
    return &shelf->ranges[range_after(shelf, address)];
}

const struct range *range_map_find(const struct range_map *map, uint64_t address)
{
    const struct range *range = range_map_next(map, address);
    return range && range->start <= address ? range : NULL;
}

static struct range_shelf *add_shelf(struct range_map *map, size_t index)
{
    vector_reserve(&map->shelves, map->shelves.count + 1);
    struct range_shelf *shelf = &map->shelves.items[index];
    memmove(shelf + 1, shelf, (map->shelves.count++ - index) * sizeof *shelf);
    *shelf = (struct range_shelf){.ranges = allocate(SHELF_CAPACITY * sizeof *shelf->ranges)};
    return shelf;
}

static void split_shelf(struct range_map *map, size_t index)
{
    struct range_shelf *upper = add_shelf(map, index + 1);
    struct range_shelf *lower = upper - 1;
    upper->count = lower->count = SHELF_CAPACITY / 2;
    memcpy(upper->ranges, lower->ranges + lower->count, upper->count * sizeof *upper->ranges);
    upper->end = lower->end;
    lower->end = lower->ranges[lower->count - 1].end;
}

void range_map_insert(struct range_map *map, struct range range)
{
    if (map->shelves.count == 0)
        add_shelf(map, 0);
    size_t index = shelf_after(map, range.start);
    index = MIN(index, map->shelves.count - 1);
    struct range_shelf *shelf = &map->shelves.items[index];
    size_t at = range_after(shelf, range.start);
    memmove(shelf->ranges + at + 1, shelf->ranges + at, (shelf->count++ - at) * sizeof range);
    shelf->ranges[at] = range;
    shelf->end = shelf->ranges[shelf->count - 1].end;
    map->count++;
    if (shelf->count == SHELF_CAPACITY)
        split_shelf(map, index);
}

bool range_map_take(struct range_map *map, uint64_t start, uint64_t end, struct range *taken)
{
    size_t index = shelf_after(map, start);
    if (index == map->shelves.count)
        return false;
    struct range_shelf *shelf = &map->shelves.items[index];
    size_t at = range_after(shelf, start);
    if (shelf->ranges[at].start >= end)
        return false;
    *taken = shelf->ranges[at];
    memmove(shelf->ranges + at, shelf->ranges + at + 1, (--shelf->count - at) * sizeof *taken);
    map->count--;
    if (shelf->count) {
        shelf->end = shelf->ranges[shelf->count - 1].end;
    } else {
        free(shelf->ranges);
        memmove(shelf, shelf + 1, (--map->shelves.count - index) * sizeof *shelf);
    }
    return true;
}

void range_map_free(struct range_map *map)
{
    vector_each (shelf, &map->shelves)
        free(shelf->ranges);
    vector_free(&map->shelves);
    map->count = 0;
}

/* Address ranges that do not overlap, each with a value. All zero is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

struct range {
    uint64_t start;
    uint64_t end;
    void *value;
};

struct range_map {
    VECTOR(struct range_shelf) shelves;
    size_t count;
};

/* Results are valid until the map changes. */
const struct range *range_map_find(const struct range_map *map, uint64_t address);

/* The first range that ends after `address`, or NULL. */
const struct range *range_map_next(const struct range_map *map, uint64_t address);

/* The range must overlap none in the map. */
void range_map_insert(struct range_map *map, struct range range);

/* Removes the first range that overlaps [start, end). False if there is none. */
bool range_map_take(struct range_map *map, uint64_t start, uint64_t end, struct range *taken);

/* Leaves the map empty and usable. The values are the caller's. */
void range_map_free(struct range_map *map);

/* In order of address. The map must not change meanwhile. */
#define range_map_each(range_name, map)                                       \
    for (const struct range *range_name = range_map_next(map, 0); range_name; \
         (range_name) = range_map_next(map, (range_name)->end))

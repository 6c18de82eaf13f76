/*
 * A map from two numbers to a third, for one thread at a time. It takes no lock and calls no
 * malloc, so it serves while other threads are suspended. All zero is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct pair_entry {
    uint64_t first; /* 0 in an unused one */
    uint64_t second;
    uint64_t value;
};

struct pair_map {
    struct pair_entry *entries;
    size_t capacity;
    size_t count;
};

/* NULL if there is none. Like pair_map_at, it is good until the next addition. */
uint64_t *pair_map_find(const struct pair_map *map, uint64_t first, uint64_t second);

/* `first` is not 0. Adds the pair with the value 0 if it is new. NULL without memory. */
uint64_t *pair_map_at(struct pair_map *map, uint64_t first, uint64_t second);

/* Leaves it empty. */
void pair_map_free(struct pair_map *map);

/* Zeroed memory from the kernel, or NULL. Keeps errno. */
void *pages_new(size_t size);
void pages_free(void *pages, size_t size);

/*
 * Ids for stacks, each of which is a parent and one more location. Most are made in chains, each
 * the child of the one before, so only the start of a chain is hashed. All zero is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vector.h"

struct stack_table {
    VECTOR(uint32_t) chained; /* by id - 1: its location if its parent is id - 1, or else 0 */
    struct map branches;      /* the others, by parent and location */
};

static inline size_t stack_table_count(const struct stack_table *table)
{
    return table->chained.count;
}

/* 0 if it is not there. */
static inline uint32_t stack_table_find(const struct stack_table *table, uint32_t parent,
                                        uint32_t location)
{
    if (location && parent < table->chained.count && table->chained.items[parent] == location)
        return parent + 1;
    return map_get(&table->branches, map_pair(parent, location));
}

/* For one that is not there. Ids count from 1. */
static inline uint32_t stack_table_add(struct stack_table *table, uint32_t parent,
                                       uint32_t location)
{
    bool is_chained = location && parent == table->chained.count;
    vector_push(&table->chained, is_chained ? location : 0);
    if (!is_chained)
        map_put(&table->branches, map_pair(parent, location), table->chained.count);
    return table->chained.count;
}

/* Leaves the table empty and usable. */
static inline void stack_table_free(struct stack_table *table)
{
    vector_free(&table->chained);
    map_free(&table->branches);
}

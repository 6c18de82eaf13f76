/*
 * From a file's ids to our indexes. Ids that count up cost an array look-up; a wild one goes to a
 * hash map, so that no id can force a large allocation. All zero is empty.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct id_table {
    VECTOR(uint32_t) dense;
    struct map sparse;
    size_t additions;
};

/* `index` is not 0. Id 0 means none, and is ignored. */
void id_table_put(struct id_table *table, uint64_t id, uint32_t index);

/* 0 if absent. */
static inline uint32_t id_table_get(const struct id_table *table, uint64_t id)
{
    if (id < table->dense.count && table->dense.items[id])
        return table->dense.items[id];
    return map_get(&table->sparse, id);
}

/* Inline, or gcc finds that it has no effect, and drops the call. */
__attribute__((always_inline)) static inline void id_table_prefetch(const struct id_table *table,
                                                                    uint64_t id)
{
    if (id < table->dense.count)
        __builtin_prefetch(&table->dense.items[id]);
}

/* Leaves the table empty and usable. */
void id_table_free(struct id_table *table);

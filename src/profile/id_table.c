#include "profile/id_table.h"

/* The array may be this many times as long as the number of ids, and a little more. */
#define DENSE_SPREAD 4
#define DENSE_SLACK 1024

void id_table_put(struct id_table *table, uint64_t id, uint32_t index)
{
    if (!id)
        return;
    if (id >= ++table->additions * DENSE_SPREAD + DENSE_SLACK) {
        map_put(&table->sparse, id, index);
        return;
    }
    if (id >= table->dense.count)
        vector_resize(&table->dense, id + 1);
    table->dense.items[id] = index;
}

void id_table_free(struct id_table *table)
{
    vector_free(&table->dense);
    map_free(&table->sparse);
    table->additions = 0;
}

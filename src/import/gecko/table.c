#include "import/gecko/table.h"

static struct gecko_column column_of_list(const struct json_value *list)
{
    struct gecko_column column = {0};
    json_each (item, list)
        vector_push(&column.cells, item);
    return column;
}

struct gecko_column gecko_column_of(const struct json_value *table, const char *name)
{
    const struct json_value *schema = json_get(table, "schema");
    if (!schema)
        return column_of_list(json_get(table, name));
    struct gecko_column column = {0};
    size_t place = gecko_index(json_get(schema, name));
    json_each (row, place == GECKO_NO_INDEX ? NULL : json_get(table, "data"))
        vector_push(&column.cells, json_at(row, place));
    return column;
}

void gecko_column_free(struct gecko_column *column)
{
    vector_free(&column->cells);
}

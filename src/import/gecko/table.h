/* Firefox writes a table as rows under a schema; a processed profile has a list for each column. */
#pragma once

#include "import/json_document.h"

struct gecko_column {
    VECTOR(const struct json_value *) cells; /* NULL where a row ends early */
};

#define GECKO_COLUMN CLEANUP(gecko_column_free) struct gecko_column
#define GECKO_NO_INDEX SIZE_MAX

/* Empty if the table has no such column. */
struct gecko_column gecko_column_of(const struct json_value *table, const char *name);
void gecko_column_free(struct gecko_column *column);

/* NULL beyond the end. */
static inline const struct json_value *gecko_cell(const struct gecko_column *column, size_t row)
{
    return row < column->cells.count ? column->cells.items[row] : NULL;
}

/* GECKO_NO_INDEX unless it is a number from 0 up. */
static inline size_t gecko_index(const struct json_value *value)
{
    bool is_index = json_is(value, JSON_NUMBER) && value->number >= 0;
    return is_index ? json_to_count(value, 1) : GECKO_NO_INDEX;
}

/* A line, a column or an id; 0 if it is none. */
static inline uint32_t gecko_small_number(const struct json_value *value)
{
    uint64_t number = json_to_count(value, 1);
    return number <= UINT32_MAX ? number : 0;
}

static inline const char *gecko_text_at(const struct gecko_column *texts,
                                        const struct json_value *index)
{
    return json_to_text(gecko_cell(texts, gecko_index(index)));
}

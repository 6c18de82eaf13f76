#include "output/viewer/tables.h"

#include <string.h>

#include "base/map.h"
#include "base/vector.h"
#include "output/viewer/capture.h"

#define ALIGNMENT 8
#define BLOCK_ITEMS 4096
#define LARGEST_EXACT ((UINT64_C(1) << 53) - 1)

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [COLUMN_BYTE] = {"u8", sizeof(uint8_t)},   [COLUMN_INDEX] = {"u32", sizeof(uint32_t)},
    [COLUMN_WIDE] = {"u64", sizeof(uint64_t)}, [COLUMN_NUMBER] = {"f64", sizeof(double)},
    [COLUMN_SIGNED] = {"f64", sizeof(double)}, [COLUMN_TEXT] = {"text", sizeof(uint32_t)},
};

union block {
    uint8_t bytes[BLOCK_ITEMS];
    uint32_t indices[BLOCK_ITEMS];
    uint64_t wides[BLOCK_ITEMS];
    double numbers[BLOCK_ITEMS];
};

static const void *field_of(const struct column_table *table, const struct typed_column *column,
                            size_t item)
{
    return (const char *)table->items + item * table->item_size + column->offset;
}

/* A text gives its address. */
static uint64_t value_of(const struct column_table *table, const struct typed_column *column,
                         size_t item)
{
    const void *field = field_of(table, column, item);
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } value;
    switch (column->size) {
    case sizeof value.one:
        memcpy(&value, field, sizeof value.one);
        return value.one;
    case sizeof value.two:
        memcpy(&value, field, sizeof value.two);
        return value.two;
    case sizeof value.four:
        memcpy(&value, field, sizeof value.four);
        return value.four;
    default:
        memcpy(&value, field, sizeof value.eight);
        return value.eight;
    }
}

static void write_layout(struct json *json, const struct column_table *table)
{
    json_open_object(json, NULL);
    json_text(json, "name", table->name);
    json_number(json, "count", table->count);
    json_open_object(json, "columns");
    for (const struct typed_column *column = table->columns; column->name; column++)
        json_text(json, column->name, types[column->type].name);
    json_close_object(json);
    json_close_object(json);
}

/* `texts` leads from an address to its place in the list, from 1. */
static void write_new_texts(struct json *json, const struct column_table *table, struct map *texts)
{
    for (const struct typed_column *column = table->columns; column->name; column++) {
        for (size_t i = 0; column->type == COLUMN_TEXT && i < table->count; i++) {
            const char *text = *(const char *const *)field_of(table, column, i);
            if (map_get(texts, (uintptr_t)text))
                continue;
            map_put(texts, (uintptr_t)text, texts->count + 1);
            json_text(json, NULL, text);
        }
    }
}

static void pad(size_t size, FILE *out)
{
    for (; size % ALIGNMENT; size++)
        fputc(0, out);
}

static void put_value(union block *block, size_t at, enum column_type type, uint64_t value,
                      const struct map *texts)
{
    switch (type) {
    case COLUMN_BYTE:
        block->bytes[at] = value;
        break;
    case COLUMN_INDEX:
        block->indices[at] = value;
        break;
    case COLUMN_WIDE:
        block->wides[at] = value;
        break;
    case COLUMN_NUMBER:
        block->numbers[at] = (double)MIN(value, LARGEST_EXACT);
        break;
    case COLUMN_SIGNED:
        block->numbers[at] = (double)(int64_t)value;
        break;
    case COLUMN_TEXT:
        block->indices[at] = map_get(texts, value) - 1;
        break;
    }
}

static void write_column(const struct column_table *table, const struct typed_column *column,
                         const struct map *texts, FILE *out)
{
    union block block;
    for (size_t start = 0; start < table->count; start += BLOCK_ITEMS) {
        size_t count = MIN(BLOCK_ITEMS, table->count - start);
        for (size_t i = 0; i < count; i++)
            put_value(&block, i, column->type, value_of(table, column, start + i), texts);
        fwrite(&block, types[column->type].size, count, out);
    }
    pad(table->count * types[column->type].size, out);
}

void tables_write(const struct column_table *tables, size_t count, head_writer *write_head,
                  const void *context, FILE *out)
{
    CLEANUP(map_free) struct map texts = {0};
    CLEANUP(capture_free) struct capture head;
    struct json json = {.out = capture_open(&head)};
    json_open_object(&json, NULL);
    write_head(&json, context);
    json_open_list(&json, "tables");
    for (size_t i = 0; i < count; i++)
        write_layout(&json, &tables[i]);
    json_close_list(&json);
    json_open_list(&json, "texts");
    for (size_t i = 0; i < count; i++)
        write_new_texts(&json, &tables[i], &texts);
    json_close_list(&json);
    json_close_object(&json);
    capture_close(&head);

    uint64_t size = head.written.size;
    fwrite(&size, sizeof size, 1, out);
    fwrite(head.written.bytes, 1, size, out);
    pad(size, out);
    for (size_t i = 0; i < count; i++) {
        for (const struct typed_column *column = tables[i].columns; column->name; column++)
            write_column(&tables[i], column, &texts, out);
    }
}

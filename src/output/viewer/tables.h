/*
 * Arrays of structs as columns, which a browser takes as typed arrays without parsing them.
 *
 * The first 8 bytes are the size of a JSON object. It lists the tables with their columns, and
 * every text that they use. The columns follow in that order, each at a multiple of 8 bytes, in
 * the machine's byte order. viewer/data/tables.js reads it.
 */
#pragma once

#include <stddef.h>

#include "output/json.h"

enum column_type {
    COLUMN_BYTE,
    COLUMN_INDEX,  /* 32 bits */
    COLUMN_WIDE,   /* 64 bits */
    COLUMN_NUMBER, /* a double; what is too large to be exact is capped */
    COLUMN_SIGNED, /* a double, from an int64_t */
    COLUMN_TEXT,   /* equal texts should have equal addresses */
};

struct typed_column {
    const char *name; /* NULL ends a list */
    enum column_type type;
    size_t offset;
    size_t size;
};

#define COLUMN(name, type, item, field)                                                      \
    {                                                                                        \
        name, COLUMN_##type, offsetof(struct item, field), sizeof(((struct item *)0)->field) \
    }

struct column_table {
    const char *name;
    const struct typed_column *columns;
    const void *items;
    size_t count;
    size_t item_size;
};

#define COLUMN_TABLE(name, columns, vector)                                   \
    {                                                                         \
        name, columns, (vector).items, (vector).count, sizeof *(vector).items \
    }

/* Adds further members to the JSON object. */
typedef void head_writer(struct json *json, const void *context);

void tables_write(const struct column_table *tables, size_t count, head_writer *write_head,
                  const void *context, FILE *out);

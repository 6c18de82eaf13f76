/* The fields of each record, in the order of the file. Encoding, decoding and `dump` follow this.
 */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "trace/record.h"

#define RECORD_TYPE_LIMIT (RECORD_TAIL_CALL + 1)
#define RECORD_FIELD_LIMIT 12

/* A list has a column of counts, and one for each member of its items. */
#define IDS_COLUMNS 2
#define SCOPES_COLUMNS 4
#define RECORD_COLUMN_LIMIT (RECORD_FIELD_LIMIT + SCOPES_COLUMNS - 1)

enum field_kind {
    FIELD_NUMBER,
    FIELD_DELTA, /* a number, stored as its distance from the last in this field of this type */
    FIELD_STACK, /* a number, stored as its distance from the newest stack */
    FIELD_TEXT,
    FIELD_BYTES,
    FIELD_IDS,
    FIELD_SCOPES,
};

enum field_notation {
    NOTATION_DECIMAL,
    NOTATION_HEX,
    NOTATION_TIER,
};

struct field {
    const char *name; /* NULL after the last field */
    size_t offset;    /* in struct record */
    enum field_kind kind;
    enum field_notation notation;
};

struct schema {
    const char *name;
    struct field fields[RECORD_FIELD_LIMIT + 1];
};

/* NULL for a type that this version does not know. */
const struct schema *schema_find(uint64_t type);

static inline size_t field_columns(const struct field *field)
{
    if (field->kind == FIELD_SCOPES)
        return SCOPES_COLUMNS;
    return field->kind == FIELD_IDS ? IDS_COLUMNS : 1;
}

/* The last of those that the record defines. */
static inline uint64_t stack_record_newest(const struct stack_record *stack)
{
    return stack->id + stack->locations.count - 1;
}

/* Zigzag: a small step in either direction is a small number. */
static inline uint64_t delta_encode(uint64_t *last, uint64_t value)
{
    uint64_t step = value - *last;
    *last = value;
    return step << 1 ^ (0 - (step >> 63));
}

static inline uint64_t delta_decode(uint64_t *last, uint64_t stored)
{
    return *last += stored >> 1 ^ (0 - (stored & 1));
}

/* Ids are handed out in order, so one that is used for the first time is mostly the next. */
static inline uint64_t id_encode(uint64_t *highest, uint64_t id)
{
    uint64_t stored = id == *highest + 1 ? 0 : id + 1;
    *highest = MAX(*highest, id);
    return stored;
}

static inline uint64_t id_decode(uint64_t *highest, uint64_t stored)
{
    uint64_t id = stored ? stored - 1 : *highest + 1;
    *highest = MAX(*highest, id);
    return id;
}

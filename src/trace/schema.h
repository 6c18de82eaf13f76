/* The fields of each record, in the order of the file. Encoding, decoding and `dump` follow this.
 */
#pragma once

#include <stdbool.h>

#include "trace/record.h"

#define RECORD_TYPE_LIMIT (RECORD_COVERAGE + 1)
#define RECORD_FIELD_LIMIT 12

/* The type that starts a batch, and so sets all `deltas` to zero. */
#define BATCH_START 0

enum field_kind {
    FIELD_NUMBER,
    FIELD_DELTA, /* a number, stored as its distance from the last in this field of this type */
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

/* What the next distance in each field is measured from. */
struct deltas {
    uint64_t last[RECORD_TYPE_LIMIT][RECORD_FIELD_LIMIT];
};

/* NULL for a type that this version does not know. */
const struct schema *schema_find(uint64_t type);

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

/* The bytes of a chunk in, records out. All zero is ready for use. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"
#include "trace/schema.h"

struct column_reader {
    struct cursor in;
    uint64_t last; /* what the next distance or id is measured from */
};

/* Once the last columns of a type have ended, their fields stay as they are, and are only copied.
 */
struct settled_fields {
    const struct field *first; /* NULL if none has */
    struct record record;
};

struct decoder {
    struct cursor in;    /* the batches after the present one */
    struct cursor types; /* of its records that are still to come */
    struct column_reader columns[RECORD_TYPE_LIMIT][RECORD_COLUMN_LIMIT];
    struct settled_fields settled[RECORD_TYPE_LIMIT];
    uint64_t newest_stack;
    VECTOR(uint32_t) ids;
    VECTOR(struct scope) scopes;
};

void decoder_start(struct decoder *decoder, const void *bytes, size_t size);

/*
 * The record points into the bytes and the decoder, until the next call. False at the end, and at a
 * malformed record, which leaves `decoder->in` failed.
 */
bool decoder_next(struct decoder *decoder, struct record *record);

void decoder_free(struct decoder *decoder);

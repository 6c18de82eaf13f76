/* The parts of a batch, as docs/format.md gives them: its records' types, and then its columns. */
#pragma once

#include "base/cursor.h"

struct batch_column {
    uint8_t type;
    uint8_t number;
    struct cursor bytes;
};

/* A byte for each record. */
static inline struct cursor batch_take_types(struct cursor *in)
{
    return cursor_take(in, cursor_varint(in));
}

/* False after the batch's last. */
static inline bool batch_take_column(struct cursor *in, struct batch_column *column)
{
    column->type = cursor_u8(in);
    if (!column->type)
        return false;
    column->number = cursor_u8(in);
    column->bytes = cursor_take(in, cursor_varint(in));
    return true;
}

/* Adds fields to a protocol buffer. */
#pragma once

#include "base/buffer.h"

#define PROTOBUF_KEY(field, wire) ((field) << 3 | (wire))

/* Zero is the default, and is left out. */
static inline void protobuf_add_number(struct buffer *message, unsigned field, uint64_t value)
{
    if (!value)
        return;
    buffer_add_varint(message, PROTOBUF_KEY(field, 0));
    buffer_add_varint(message, value);
}

static inline void protobuf_add_bytes(struct buffer *message, unsigned field, const void *bytes,
                                      size_t size)
{
    buffer_add_varint(message, PROTOBUF_KEY(field, 2));
    buffer_add_varint(message, size);
    buffer_add(message, bytes, size);
}

/* `part` is a message, or packed numbers. It is left empty, for the next. */
static inline void protobuf_move(struct buffer *message, unsigned field, struct buffer *part)
{
    protobuf_add_bytes(message, field, part->bytes, part->size);
    part->size = 0;
}

/*
 * The fields of a protocol buffer. Reading them takes these few lines, where protobuf-c would need
 * generated code and a copy of the whole message.
 */
#pragma once

#include "base/cursor.h"

enum protobuf_wire {
    PROTOBUF_VARINT = 0,
    PROTOBUF_FIXED_64 = 1,
    PROTOBUF_BYTES = 2,
    PROTOBUF_FIXED_32 = 5,
};

struct protobuf_field {
    uint64_t number;
    enum protobuf_wire wire;
    uint64_t value;      /* 0 for PROTOBUF_BYTES */
    struct cursor bytes; /* of its value, whatever its wire type: so packed or not, read varints */
};

/* False at the end, and also once `message` has failed. */
bool protobuf_next(struct cursor *message, struct protobuf_field *field);

/* Sets `values[N]` to field N, for each N below `count`. False if the message is damaged. */
bool protobuf_read_numbers(struct cursor message, uint64_t *values, size_t count);

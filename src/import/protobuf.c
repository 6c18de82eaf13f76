#include "import/protobuf.h"

#define WIRE_BITS 3

bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
    if (!message->left)
        return false;
    uint64_t key = cursor_varint(message);
    *field = (struct protobuf_field){key >> WIRE_BITS, key & ((1 << WIRE_BITS) - 1), 0, *message};
    switch (field->wire) {
    case PROTOBUF_VARINT:
        field->value = cursor_varint(message);
        field->bytes.left -= message->left;
        break;
    case PROTOBUF_FIXED_64:
        field->bytes = cursor_take(message, sizeof(uint64_t));
        break;
    case PROTOBUF_FIXED_32:
        field->bytes = cursor_take(message, sizeof(uint32_t));
        break;
    case PROTOBUF_BYTES:
        field->bytes = cursor_take(message, cursor_varint(message));
        break;
    default:
        cursor_fail(message);
    }
    if (!field->number)
        cursor_fail(message);
    return !message->failed;
}

bool protobuf_read_numbers(struct cursor message, uint64_t *values, size_t count)
{
    memset(values, 0, count * sizeof *values);
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        if (field.number < count)
            values[field.number] = field.value;
    }
    return !message.failed;
}

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

#define LONGEST_VARINT 10

uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
    if (!buffer->bytes || buffer->capacity - buffer->size < size)
        buffer->bytes = vector_grown(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
    return buffer->bytes + buffer->size;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_room(buffer, size), bytes, size);
    buffer->size += size;
}

void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
    *buffer_room(buffer, 1) = byte;
    buffer->size++;
}

void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *out = buffer_room(buffer, LONGEST_VARINT);
    for (; value >= 0x80; value >>= 7)
        *out++ = value | 0x80;
    *out++ = value;
    buffer->size = out - buffer->bytes;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    buffer_add_text(buffer, text);
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_room(buffer, 1) = '\0';
    return (char *)buffer->bytes;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    size = MIN(size, buffer->size);
    buffer->size -= size;
    if (size)
        memmove(buffer->bytes, buffer->bytes + size, buffer->size);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

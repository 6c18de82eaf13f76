/* Bytes or text that grow at the end: the cursor's counterpart. All zero is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"

struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

/* Room for `size` more bytes. The caller adds what it wrote to `buffer->size`. */
__attribute__((returns_nonnull)) uint8_t *buffer_room(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_byte(struct buffer *buffer, uint8_t byte);
void buffer_add_varint(struct buffer *buffer, uint64_t value);
/* Neither counts a terminator. */
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents as a string, valid until the next change. */
char *buffer_text(struct buffer *buffer);

/* Removes the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Leaves the buffer empty and usable. */
void buffer_free(struct buffer *buffer);

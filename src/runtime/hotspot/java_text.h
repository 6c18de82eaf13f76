/*
 * Java's encodings, as UTF-8. U+FFFD stands for what a C string cannot hold: a zero, and half of a
 * surrogate pair.
 */
#pragma once

#include "base/buffer.h"

/* Stray bytes are passed on: all text is made printable where it is shown. */
void java_text_add_modified_utf8(struct buffer *out, const char *text, size_t length);

/* `unit_size` is 1 for Latin-1, and 2 for UTF-16. */
void java_text_add_units(struct buffer *out, const uint8_t *bytes, size_t count, size_t unit_size);

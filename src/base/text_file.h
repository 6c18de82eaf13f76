/* Reads a file that someone else has named as source text. */
#pragma once

#include "base/file.h"

#define TEXT_FILE_LIMIT (16 * MIB)

/*
 * Appends all of an open regular file to `text`. Fails if it is too large, is one of the kernel's
 * own, or holds a zero byte. `modified` is in nanoseconds since 1970.
 */
struct error *text_file_read(int descriptor, struct buffer *text, uint64_t *modified);

/* The same checks, for text that came some other way. */
struct error *text_file_check_size(uint64_t size);
struct error *text_file_check_bytes(const void *bytes, size_t size);

uint64_t text_file_hash(const struct buffer *text);

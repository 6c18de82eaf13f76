/* Small questions about strings, and making a stranger's text safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"

/* The byte-order mark, which some editors put before a text. */
#define UTF8_MARK "\xef\xbb\xbf"

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* `prefixes` ends with NULL. */
bool text_starts_with_any(const char *text, const char *const *prefixes);

/* Whether `word` stands in it with no letter or digit on either side. */
bool text_has_word(const char *text, size_t size, const char *word);

/* What follows `prefix`, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* What follows the last slash. */
const char *path_basename(const char *path);

/* The length of the UTF-8 character at `text`, or 0 if the bytes are none. */
size_t text_decode_utf8(const char *text, uint32_t *code_point);

/* Whether a character could steer a terminal, or the direction of the text around it. */
bool text_is_control(uint32_t c);

/* A copy in valid UTF-8, with `?` for each stray byte and each control or direction character. */
ALLOCATES char *text_printable(const char *text);

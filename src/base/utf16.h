/* From UTF-16 to UTF-8. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

#define UTF16_HIGH_SURROGATE 0xd800
#define UTF16_LOW_SURROGATE 0xdc00
#define UTF16_SURROGATE_BITS 10

static inline bool utf16_is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> UTF16_SURROGATE_BITS == kind >> UTF16_SURROGATE_BITS;
}

/* Adds one character, and returns how many of the two units it took. A zero or half a pair is
 * U+FFFD. */
size_t utf16_add_character(struct buffer *out, uint32_t unit, uint32_t next);

#include "runtime/hotspot/java_text.h"

#include "base/cursor.h"
#include "base/utf16.h"

#define SURROGATE_BYTES ((size_t)3)

/* 0 if there is none at `at`. */
static uint32_t encoded_surrogate(const uint8_t *bytes, size_t at, size_t length)
{
    if (at + SURROGATE_BYTES > length || bytes[at] != 0xed || (bytes[at + 1] & 0xe0) != 0xa0)
        return 0;
    return 0xd000 | (bytes[at + 1] & 0x3f) << 6 | (bytes[at + 2] & 0x3f);
}

void java_text_add_modified_utf8(struct buffer *out, const char *text, size_t length)
{
    const uint8_t *bytes = (const uint8_t *)text;
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        uint32_t unit = encoded_surrogate(bytes, at, length);
        bool is_zero = bytes[at] == 0xc0 && at + 1 < length && bytes[at + 1] == 0x80;
        if (!unit && !is_zero) {
            at++;
            continue;
        }
        buffer_add(out, bytes + copied, at - copied);
        size_t units =
            utf16_add_character(out, unit, encoded_surrogate(bytes, at + SURROGATE_BYTES, length));
        at += is_zero ? 2 : units * SURROGATE_BYTES;
        copied = at;
    }
    buffer_add(out, bytes + copied, length - copied);
}

void java_text_add_units(struct buffer *out, const uint8_t *bytes, size_t count, size_t unit_size)
{
    struct cursor in = cursor_over(bytes, count * unit_size);
    while (in.left) {
        uint32_t unit = cursor_unsigned(&in, unit_size);
        struct cursor ahead = in;
        if (utf16_add_character(out, unit, cursor_unsigned(&ahead, unit_size)) == 2)
            in = ahead;
    }
}

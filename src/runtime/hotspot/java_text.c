#include "runtime/hotspot/java_text.h"

#include "base/cursor.h"

#define REPLACEMENT 0xfffd
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define SURROGATE_BITS 10
#define SURROGATE_BYTES ((size_t)3)
#define FIRST_PAIRED 0x10000

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static void add_code_point(struct buffer *out, uint32_t point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned following = (point >= 0x80) + (point >= 0x800) + (point >= FIRST_PAIRED);
    buffer_add_byte(out, leads[following] | point >> (6 * following));
    while (following--)
        buffer_add_byte(out, 0x80 | (point >> (6 * following) & 0x3f));
}

/* Returns how many of the two units it took. */
static size_t add_character(struct buffer *out, uint32_t unit, uint32_t next)
{
    bool is_high = is_surrogate(unit, HIGH_SURROGATE);
    if (is_high && is_surrogate(next, LOW_SURROGATE)) {
        add_code_point(out, FIRST_PAIRED + ((unit - HIGH_SURROGATE) << SURROGATE_BITS) +
                                (next - LOW_SURROGATE));
        return 2;
    }
    add_code_point(out, !unit || is_high || is_surrogate(unit, LOW_SURROGATE) ? REPLACEMENT : unit);
    return 1;
}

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
            add_character(out, unit, encoded_surrogate(bytes, at + SURROGATE_BYTES, length));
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
        if (add_character(out, unit, cursor_unsigned(&ahead, unit_size)) == 2)
            in = ahead;
    }
}

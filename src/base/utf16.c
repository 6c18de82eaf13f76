#include "base/utf16.h"

#define REPLACEMENT 0xfffd
#define FIRST_PAIRED 0x10000

static void add_code_point(struct buffer *out, uint32_t point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned following = (point >= 0x80) + (point >= 0x800) + (point >= FIRST_PAIRED);
    buffer_add_byte(out, leads[following] | point >> (6 * following));
    while (following--)
        buffer_add_byte(out, 0x80 | (point >> (6 * following) & 0x3f));
}

size_t utf16_add_character(struct buffer *out, uint32_t unit, uint32_t next)
{
    bool is_high = utf16_is_surrogate(unit, UTF16_HIGH_SURROGATE);
    if (is_high && utf16_is_surrogate(next, UTF16_LOW_SURROGATE)) {
        add_code_point(out, FIRST_PAIRED + ((unit - UTF16_HIGH_SURROGATE) << UTF16_SURROGATE_BITS) +
                                (next - UTF16_LOW_SURROGATE));
        return 2;
    }
    bool is_broken = !unit || is_high || utf16_is_surrogate(unit, UTF16_LOW_SURROGATE);
    add_code_point(out, is_broken ? REPLACEMENT : unit);
    return 1;
}

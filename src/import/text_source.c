#include "import/text_source.h"

#include "base/text.h"
#include "base/utf16.h"

#define BYTE_ORDER_MARK 0xfeff
#define PAIR_BYTES 4
#define UNITS_TO_JUDGE 8

struct utf16 {
    struct source source;
    bool is_big_endian;
};

static uint32_t take_unit(struct cursor *in, bool is_big_endian)
{
    uint16_t unit = cursor_u16(in);
    return is_big_endian ? __builtin_bswap16(unit) : unit;
}

static void convert_character(struct utf16 *utf16, struct cursor *in)
{
    uint32_t unit = take_unit(in, utf16->is_big_endian);
    struct cursor ahead = *in;
    if (utf16_add_character(&utf16->source.window, unit, take_unit(&ahead, utf16->is_big_endian)) >
        1)
        *in = ahead;
}

static void fill_from_utf16(struct source *source)
{
    struct cursor all = source_peek(source->inner, PAIR_BYTES);
    size_t least = source->inner->is_drained ? sizeof(uint16_t) : PAIR_BYTES;
    struct cursor in = all;
    while (in.left >= least)
        convert_character((struct utf16 *)source, &in);
    source_skip(source->inner, all.left - in.left);
    source->is_drained = source->inner->is_drained;
    if (source->is_drained && in.left)
        source->error = error_with_fix(
            error_new("'%s' ends in half a character of UTF-16", source->name), "Copy it again.");
}

/* Without a mark, it shows by a start of plain characters. */
static bool is_utf16(struct cursor start, bool is_big_endian)
{
    for (size_t i = 0; i < UNITS_TO_JUDGE && (start.left || i < 2); i++) {
        uint32_t unit = take_unit(&start, is_big_endian);
        if (i == 0 && unit == BYTE_ORDER_MARK)
            return true;
        if (unit < '\t' || unit > '~')
            return false;
    }
    return true;
}

struct source *text_source_decode(struct source *source)
{
    struct cursor start = source_peek(source, UNITS_TO_JUDGE * sizeof(uint16_t));
    bool is_big_endian = is_utf16(start, true);
    if (is_big_endian || is_utf16(start, false)) {
        struct utf16 *utf16 = source_new_over(source, sizeof *utf16, fill_from_utf16);
        utf16->is_big_endian = is_big_endian;
        source = &utf16->source;
        start = source_peek(source, strlen(UTF8_MARK));
    }
    if (start.left >= strlen(UTF8_MARK) && memcmp(start.at, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        source_skip(source, strlen(UTF8_MARK));
    return source;
}

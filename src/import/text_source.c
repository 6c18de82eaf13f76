#include "import/text_source.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "base/utf16.h"

#define UTF8_MARK "\xef\xbb\xbf"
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

/* The length of the first line, or all if it has no end. */
static size_t measure_line(struct cursor text)
{
    size_t length = 0;
    while (length < text.left && text.at[length] != '\n' && text.at[length] != '\r')
        length++;
    return length;
}

/* Files that were joined with `cat` have marks within. */
static char *take_line(struct cursor *text, size_t length, struct buffer *line)
{
    if (length >= strlen(UTF8_MARK) && memcmp(text->at, UTF8_MARK, strlen(UTF8_MARK)) == 0) {
        cursor_skip(text, strlen(UTF8_MARK));
        length -= strlen(UTF8_MARK);
    }
    line->size = 0;
    buffer_add(line, cursor_bytes(text, length), length);
    while (line->size &&
           (line->bytes[line->size - 1] == ' ' || line->bytes[line->size - 1] == '\t'))
        line->size--;
    char *copy = buffer_text(line);
    for (char *zero = copy; (zero = memchr(zero, '\0', copy + line->size - zero));)
        *zero = '?';
    if (text->left && cursor_u8(text) == '\r' && text->left && *text->at == '\n')
        cursor_skip(text, 1);
    return copy;
}

char *text_lines_next(struct text_lines *lines)
{
    struct source *source = lines->source;
    struct cursor text = source_peek(source, 1);
    size_t length = measure_line(text);
    /* The byte after the end tells CR from CRLF. */
    while (length + 2 > text.left && !source->is_drained && length <= TEXT_LINE_LIMIT) {
        text = source_peek(source, 2 * text.left);
        length = measure_line(text);
    }
    lines->number++;
    if (length > TEXT_LINE_LIMIT && !source->error)
        source->error =
            error_with_fix(error_new("line %" PRIu64 " of '%s' is longer than %s", lines->number,
                                     source->name, units_size(TEXT_LINE_LIMIT).text),
                           "Check that it is a profile.");
    if (!text.left || length > TEXT_LINE_LIMIT)
        return NULL;
    size_t before = text.left;
    char *line = take_line(&text, length, &lines->line);
    source_skip(source, before - text.left);
    return line;
}

void text_lines_skip(struct text_lines *lines, const char *cause)
{
    if (lines->skipped++)
        return;
    lines->first_skipped = lines->number;
    lines->first_cause = cause;
}

char *text_lines_describe_skipped(const struct text_lines *lines)
{
    if (!lines->skipped)
        return NULL;
    return text_format("skipped %s line%s of '%s'; %sline %" PRIu64 ", as %s",
                       units_count(lines->skipped).text, lines->skipped > 1 ? "s" : "",
                       lines->source->name, lines->skipped > 1 ? "the first is " : "it is ",
                       lines->first_skipped, lines->first_cause);
}

void text_lines_free(struct text_lines *lines)
{
    buffer_free(&lines->line);
}

bool text_is_comment(const char *line)
{
    line += strspn(line, " \t");
    return line[0] == '#' || text_starts_with(line, "// ");
}

bool text_head_next_line(struct cursor *head, struct buffer *line)
{
    while (head->left) {
        const char *text = take_line(head, measure_line(*head), line);
        if (*text && !text_is_comment(text))
            return true;
    }
    return false;
}

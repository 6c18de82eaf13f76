#include "import/text_lines.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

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

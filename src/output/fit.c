#include "output/fit.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

#define ELLIPSIS "…"
#define DEEPEST_ARGUMENTS_KEPT 3

/* The main ranges only. wcwidth would need a UTF-8 locale, which a server often lacks. */
static size_t character_width(uint32_t c)
{
    static const struct {
        uint32_t first, last, width;
    } ranges[] = {
        {0x0300, 0x036f, 0}, {0x1100, 0x115f, 2},   {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
        {0xff00, 0xff60, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && c >= ranges[i].first; i++) {
        if (c <= ranges[i].last)
            return ranges[i].width;
    }
    return 1;
}

/* Steps over one character, and gives its width. */
static size_t step(const char **text)
{
    uint32_t c;
    size_t length = text_decode_utf8(*text, &c);
    *text += MAX(length, 1);
    return character_width(c);
}

size_t fit_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += step(&text);
    return width;
}

size_t fit_prefix(const char *text, size_t width)
{
    const char *end = text;
    for (size_t used = 0; *end;) {
        const char *next = end;
        used += step(&next);
        if (used > width)
            break;
        end = next;
    }
    return end - text;
}

static const char *suffix_of_width(const char *text, size_t width)
{
    for (size_t left = fit_width(text); left > width;)
        left -= step(&text);
    return text;
}

/* False if the brackets do not pair up, as in `operator<<`. */
static bool drop_arguments(const char *name, size_t kept_depth, struct buffer *out)
{
    size_t depth = 0;
    out->size = 0;
    for (; *name; name++) {
        if (*name == '>' && depth-- == 0)
            return false;
        if (depth <= kept_depth)
            buffer_add_byte(out, *name);
        if (*name == '<' && depth++ == kept_depth)
            buffer_add_text(out, ELLIPSIS);
    }
    return depth == 0;
}

static char *cut(const char *text, size_t head, size_t tail)
{
    return text_format("%.*s" ELLIPSIS "%s", (int)fit_prefix(text, head), text,
                       suffix_of_width(text, tail));
}

/* What follows the next `.` or `::` of a qualified name, or NULL. */
static const char *after_qualifier(const char *name)
{
    const char *end = name + strcspn(name, ".:<([ /");
    return *end == '.' ? end + 1 : text_after(end, "::");
}

/* NULL unless the class and the method both fit. */
static const char *drop_qualifiers(const char *name, size_t width)
{
    const char *longest = suffix_of_width(name, width);
    while (name && name < longest)
        name = after_qualifier(name);
    return name && strpbrk(name, ".:") == name + strcspn(name, ".:([ ") ? name : NULL;
}

static char *fit_name(const char *name, size_t width)
{
    CLEANUP(buffer_free) struct buffer shorter = {0};
    const char *best = name;
    /* Where a name starts with a bracket, as in `<Type as Trait>::method`, that is its subject. */
    size_t least_depth = name[0] == '<';
    for (size_t depth = DEEPEST_ARGUMENTS_KEPT + 1; depth-- > least_depth;) {
        if (!drop_arguments(name, depth, &shorter))
            break;
        best = buffer_text(&shorter);
        if (fit_width(best) <= width)
            return text_copy(best);
    }
    const char *unqualified = drop_qualifiers(best, width - 1);
    if (unqualified)
        return text_format(ELLIPSIS "%s", unqualified);
    size_t head = (width - 1) / 3;
    return cut(best, head, width - 1 - head);
}

char *fit_text(const char *text, size_t width, enum fit_manner manner)
{
    if (manner == FIT_NEVER || fit_width(text) <= width)
        return text_copy(text);
    if (width == 0)
        return text_copy("");
    if (manner == FIT_NAME)
        return fit_name(text, width);
    return manner == FIT_START ? cut(text, width - 1, 0) : cut(text, 0, width - 1);
}

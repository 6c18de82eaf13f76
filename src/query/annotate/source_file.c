#include "query/annotate/source_file.h"

#include <string.h>

#include "base/text.h"

#define TAB_WIDTH 4
#define LONGEST_LINE 400

const char *source_state_name(enum source_state state)
{
    static const char *const names[] = {"missing",   "changed", "newer",
                                        "unchecked", "same",    "embedded"};
    return names[state];
}

static bool ends_line(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

void source_file_index(struct source_file *file)
{
    const uint8_t *bytes = file->text.bytes;
    size_t size = file->text.size;
    size_t mark = strlen(UTF8_MARK);
    size_t at = size >= mark && memcmp(bytes, UTF8_MARK, mark) == 0 ? mark : 0;
    while (at < size) {
        vector_push(&file->line_starts, at);
        while (at < size && !ends_line(bytes[at]))
            at++;
        at += at + 1 < size && bytes[at] == '\r' && bytes[at + 1] == '\n' ? 2 : 1;
    }
}

static bool continues_character(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

char *source_file_line(const struct source_file *file, uint32_t line)
{
    if (!line || line > file->line_starts.count)
        return NULL;
    struct buffer copy = {0};
    const uint8_t *end = file->text.bytes + file->text.size;
    const uint8_t *at = file->text.bytes + file->line_starts.items[line - 1];
    for (; at < end && !ends_line(*at); at++) {
        if (copy.size >= LONGEST_LINE + (continues_character(*at) ? TAB_WIDTH : 0)) {
            buffer_add_text(&copy, "…");
            break;
        }
        if (*at == '\t')
            buffer_add_format(&copy, "%*s", (int)(TAB_WIDTH - copy.size % TAB_WIDTH), "");
        else
            buffer_add_byte(&copy, *at);
    }
    return buffer_text(&copy);
}

void source_file_free(struct source_file *file)
{
    free(file->place);
    free(file->trouble);
    buffer_free(&file->text);
    vector_free(&file->line_starts);
}

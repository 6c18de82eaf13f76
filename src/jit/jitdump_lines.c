#include "jit/jitdump_lines.h"

#include "base/text.h"
#include "jit/line_order.h"

#define COLUMN_BYTES 4
#define ELF_HEADER_BYTES 0x40
#define PADDING_LIMIT 8
#define SAME_FILE "\xff"

static bool is_file_name(const char *text)
{
    while (*text) {
        uint32_t character;
        size_t length = text_decode_utf8(text, &character);
        if (!length || character < ' ')
            return false;
        text += length;
    }
    return true;
}

/* Of two entries for one offset, the earlier covers nothing. False if this one is out of order. */
static bool add_line(struct code *code, struct code_line line)
{
    if (code->lines.count && vector_last(&code->lines).offset == line.offset)
        code->lines.count--;
    bool in_order = !code->lines.count || vector_last(&code->lines).offset < line.offset;
    vector_push(&code->lines, line);
    return in_order;
}

static void read_entries(struct cursor *in, struct code *code)
{
    const char *file = NULL;
    bool in_order = true;
    for (uint64_t count = cursor_u64(in); count && !in->failed; count--) {
        uint64_t address = cursor_u64(in);
        int32_t line = (int32_t)cursor_u32(in);
        cursor_skip(in, COLUMN_BYTES);
        const char *name = cursor_text(in);
        if (strcmp(name, SAME_FILE) != 0 && (!file || strcmp(name, file) != 0)) {
            if (!is_file_name(name))
                cursor_fail(in);
            file = *name ? arena_copy_text(&code->arena, name) : NULL;
        }
        uint64_t offset = address > code->address ? address - code->address : 0;
        if (offset <= (uint64_t)code->size + ELF_HEADER_BYTES)
            in_order &= add_line(code, (struct code_line){offset, MAX(line, 0), file});
    }
    if (!in_order)
        vector_sort(&code->lines, code_line_compare);
}

static void undo_shift(struct code *code, enum line_shift *shift)
{
    uint32_t first = code->lines.items[0].offset;
    if (first < ELF_HEADER_BYTES)
        *shift = LINE_SHIFT_NONE;
    else if (*shift == LINE_SHIFT_UNKNOWN &&
             (first == ELF_HEADER_BYTES || vector_last(&code->lines).offset > code->size))
        *shift = LINE_SHIFT_ELF_HEADER;
    if (*shift == LINE_SHIFT_ELF_HEADER)
        vector_each (line, &code->lines)
            line->offset -= ELF_HEADER_BYTES;
}

bool jitdump_read_lines(struct cursor in, enum line_shift *shift, struct code *code)
{
    read_entries(&in, code);
    /* A zero byte inside a name shifts all later entries, and then bytes are left over. */
    if (in.failed || in.left > PADDING_LIMIT) {
        vector_free(&code->lines);
        return false;
    }
    if (code->lines.count)
        undo_shift(code, shift);
    return true;
}

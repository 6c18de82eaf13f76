#include "runtime/python/function.h"

#include "base/text.h"
#include "base/utf16.h"

#define INSTRUCTION_SIZE 2

/* How Python holds the bytes of a path that is not UTF-8. */
#define FIRST_ESCAPED_BYTE 0xdc80
#define LAST_ESCAPED_BYTE 0xdcff
#define FIRST_PAIRED 0x10000
#define LAST_CHARACTER 0x10ffff

/* An entry of a line table starts with a byte that has its form, and how many instructions it has.
 */
#define ENTRY_START 0x80
#define FORM_SHIFT 3
#define FORM_MASK 15
#define LENGTH_MASK 7
#define DIGIT_BITS 6
#define MORE_DIGITS 64

enum entry_form {
    FORM_SAME_LINE = 10, /* as are all before it; the next two go one and two lines on */
    FORM_NO_COLUMNS = 13,
    FORM_LONG,
    FORM_NO_LINE,
};

struct source_function function_named(const char *name, const char *file)
{
    return (struct source_function){
        .name = name,
        .module = "python",
        .file = *file ? file : NULL,
        .flags = FUNCTION_MANAGED | (text_ends_with(name, ">") ? FUNCTION_GENERATED : 0),
    };
}

static void add_character(struct buffer *text, uint32_t character)
{
    uint32_t paired = character - FIRST_PAIRED;
    if (character >= FIRST_ESCAPED_BYTE && character <= LAST_ESCAPED_BYTE)
        buffer_add_byte(text, (uint8_t)character);
    else if (character >= FIRST_PAIRED && character <= LAST_CHARACTER)
        utf16_add_character(text, UTF16_HIGH_SURROGATE + (paired >> UTF16_SURROGATE_BITS),
                            UTF16_LOW_SURROGATE + paired % (1 << UTF16_SURROGATE_BITS));
    else
        utf16_add_character(text, character < FIRST_PAIRED ? character : 0, 0);
}

static void read_string(struct cursor *in, struct buffer *text)
{
    uint64_t item_size = cursor_varint(in);
    struct cursor items = cursor_take(in, cursor_varint(in));
    while (items.left && item_size)
        add_character(text, cursor_unsigned(&items, item_size));
}

static int64_t read_line_change(struct cursor *table)
{
    uint64_t value = 0;
    for (unsigned shift = 0, digit = MORE_DIGITS; digit & MORE_DIGITS && shift < 36;
         shift += DIGIT_BITS) {
        digit = cursor_u8(table);
        value |= (uint64_t)(digit % MORE_DIGITS) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

static void add_line(struct code *code, uint32_t offset, int64_t line)
{
    uint32_t shown = line > 0 && line <= INT32_MAX ? line : 0;
    if (offset < code->size && (!code->lines.count || vector_last(&code->lines).line != shown))
        vector_push(&code->lines, (struct code_line){offset, shown, NULL});
}

static void read_lines(struct cursor table, struct code *code)
{
    int64_t line = code->function.line;
    uint32_t offset = 0;
    while (table.left && offset < code->size) {
        uint8_t first = cursor_u8(&table);
        if (!(first & ENTRY_START))
            continue;
        unsigned form = first >> FORM_SHIFT & FORM_MASK;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += read_line_change(&table);
        else if (form > FORM_SAME_LINE && form != FORM_NO_LINE)
            line += form - FORM_SAME_LINE;
        add_line(code, offset, form == FORM_NO_LINE ? 0 : line);
        offset += ((first & LENGTH_MASK) + 1) * INSTRUCTION_SIZE;
    }
    add_line(code, offset, 0);
}

struct code *function_decode(struct cursor block, uint64_t address)
{
    CLEANUP(buffer_free) struct buffer name = {0};
    CLEANUP(buffer_free) struct buffer file = {0};
    uint64_t size = cursor_varint(&block);
    uint64_t first_line = cursor_varint(&block);
    read_string(&block, &name);
    read_string(&block, &file);
    cursor_varint(&block);
    struct cursor table = cursor_take(&block, cursor_varint(&block));
    if (block.failed || !size || !name.size)
        return NULL;
    struct code *code = code_new(address, size, buffer_text(&name), name.size);
    code->function = function_named(code->label, arena_copy_text(&code->arena, buffer_text(&file)));
    code->function.line = first_line <= INT32_MAX ? first_line : 0;
    code->flags = CODE_BYTECODE;
    code->tier = TIER_INTERPRETER;
    read_lines(table, code);
    return code;
}

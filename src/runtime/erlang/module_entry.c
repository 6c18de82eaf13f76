#include "runtime/erlang/module_entry.h"

#include <string.h>

#include "runtime/erlang/label.h"

#define KIND_MODULE 1
/* A name starts where its structure's padding would, and the padding follows it. */
#define MODULE_PADDING 6
#define PADDING 2

static const char *read_name(struct cursor *in, size_t padding)
{
    struct cursor name = cursor_take(in, cursor_u16(in));
    const char *text = cursor_text(&name);
    cursor_skip(in, padding);
    if (name.failed)
        cursor_fail(in);
    return text;
}

/* The line of a function's head lies before its start. */
static void read_lines(struct cursor *in, uint32_t count, uint32_t start, struct code *code)
{
    const char *file = NULL;
    for (; count && !in->failed; count--) {
        uint32_t at = cursor_u32(in);
        struct code_line line = {.offset = at > start ? at - start : 0, .line = cursor_u32(in)};
        const char *name = read_name(in, PADDING);
        if (!file || strcmp(file, name) != 0)
            file = arena_copy_text(&code->arena, name);
        line.file = file;
        if (code->lines.count && vector_last(&code->lines).offset == line.offset)
            code->lines.count--;
        if (!code->lines.count || vector_last(&code->lines).offset < line.offset)
            vector_push(&code->lines, line);
    }
}

static struct code *read_range(struct cursor *in, uint64_t base, uint32_t module_size)
{
    uint32_t start = cursor_u32(in);
    uint32_t end = cursor_u32(in);
    uint32_t line_count = cursor_u32(in);
    const char *label = read_name(in, PADDING);
    if (start > end || end > module_size)
        cursor_fail(in);
    struct code *code = code_new(base + start, end - start, label, strlen(label));
    read_lines(in, line_count, start, code);
    return code;
}

struct head {
    uint64_t base;
    uint32_t range_count;
    uint32_t size;
};

/* False for an entry of another kind. */
static bool read_head(struct cursor *in, struct head *head)
{
    uint32_t kind = cursor_u32(in);
    cursor_skip(in, sizeof(uint32_t));
    head->base = cursor_u64(in);
    head->range_count = cursor_u32(in);
    head->size = cursor_u32(in);
    read_name(in, MODULE_PADDING);
    return kind == KIND_MODULE && head->size <= CODE_SIZE_LIMIT &&
           head->base <= UINT64_MAX - head->size;
}

struct range erlang_module_bounds(struct cursor in)
{
    struct head head;
    return read_head(&in, &head) ? (struct range){head.base, head.base + head.size, NULL}
                                 : (struct range){0};
}

bool erlang_module_parse(struct cursor in, struct code_event event, const struct code_sink *sink)
{
    struct head head;
    if (!read_head(&in, &head))
        return false;

    VECTOR(struct code *) ranges = {0};
    for (; head.range_count && !in.failed; head.range_count--)
        vector_push(&ranges, read_range(&in, head.base, head.size));
    bool is_sound = !in.failed && !in.left;
    vector_each (code, &ranges) {
        event.code = *code;
        event.address = event.code->address;
        event.size = event.code->size;
        if (is_sound && event.size && erlang_read_label(event.code))
            sink->take(sink->context, &event);
        else
            code_release(event.code);
    }
    vector_free(&ranges);
    return is_sound;
}

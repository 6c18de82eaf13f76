#include "runtime/erlang/modules.h"

#include <xxhash.h>

#include "base/buffer.h"
#include "base/file.h"
#include "runtime/erlang/label.h"

#define FIRST_ENTRY_OFFSET 16
#define MODULE_LIMIT 100000
#define ENTRY_LIMIT (64 * MIB)
#define KIND_MODULE 1
#define BASE_OFFSET 8
/* A name starts where its structure's padding would, and the padding follows it. */
#define MODULE_PADDING 6
#define PADDING 2

struct list_entry {
    uint64_t next;
    uint64_t previous;
    uint64_t address;
    uint64_t size;
};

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

bool erlang_module_parse(struct cursor in, struct code_event event, const struct code_sink *sink)
{
    uint32_t kind = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint32_t));
    uint64_t base = cursor_u64(&in);
    uint32_t range_count = cursor_u32(&in);
    uint32_t size = cursor_u32(&in);
    read_name(&in, MODULE_PADDING);
    if (kind != KIND_MODULE || size > CODE_SIZE_LIMIT || base > UINT64_MAX - size)
        return false;

    VECTOR(struct code *) ranges = {0};
    for (; range_count && !in.failed; range_count--)
        vector_push(&ranges, read_range(&in, base, size));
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

static bool read_entry(struct memory *memory, const struct list_entry *entry, struct buffer *bytes)
{
    bytes->size = 0;
    if (entry->size < BASE_OFFSET + sizeof(uint64_t) || entry->size > ENTRY_LIMIT)
        return false;
    bytes->size =
        memory->read(memory, entry->address, buffer_room(bytes, entry->size), entry->size);
    return bytes->size == entry->size;
}

void erlang_modules_read(struct erlang_modules *modules, struct memory *memory, uint64_t now,
                         bool is_thorough, const struct code_sink *sink)
{
    struct code_event event = {
        .kind = CODE_LOADED, .flags = CODE_EVENT_UNTIMED, .time = now, .since = modules->read_at};
    CLEANUP(buffer_free) struct buffer bytes = {0};
    struct list_entry entry = {0};
    memory_read(memory, modules->descriptor + FIRST_ENTRY_OFFSET, &entry.next, sizeof entry.next);
    /* An entry that is purged meanwhile leads astray: its successor does not point back at it. */
    for (uint64_t count = 0, previous = 0; entry.next && count < MODULE_LIMIT; count++) {
        uint64_t address = entry.next;
        if (!memory_read(memory, address, &entry, sizeof entry) ||
            (previous && entry.previous != previous) || !read_entry(memory, &entry, &bytes))
            break;
        previous = address;
        uint64_t base;
        memcpy(&base, bytes.bytes + BASE_OFFSET, sizeof base);
        uint64_t hash = XXH64(bytes.bytes, bytes.size, 0) | 1;
        bool is_known = map_get(&modules->hashes, base) == hash;
        if (is_known && !is_thorough)
            break;
        if (!is_known && erlang_module_parse(cursor_over(bytes.bytes, bytes.size), event, sink))
            map_put(&modules->hashes, base, hash);
    }
    modules->read_at = now;
}

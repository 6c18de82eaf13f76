#include "runtime/erlang/modules.h"

#include <xxhash.h>

#include "base/buffer.h"
#include "base/file.h"
#include "runtime/erlang/label.h"

#define FIRST_ENTRY_OFFSET 16
#define MODULE_LIMIT 100000
#define ENTRY_LIMIT (64 * MIB)
#define HELD_LIMIT (256 * MIB)
#define KIND_MODULE 1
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

struct module {
    uint64_t start;
    uint64_t end;
    uint64_t hash;
    struct buffer bytes;
};

static bool read_module(struct memory *memory, const struct list_entry *entry,
                        struct module *module)
{
    *module = (struct module){0};
    if (entry->size > ENTRY_LIMIT || !entry->size)
        return false;
    struct buffer *bytes = &module->bytes;
    bytes->size =
        memory->read(memory, entry->address, buffer_room(bytes, entry->size), entry->size);
    struct cursor in = cursor_over(bytes->bytes, bytes->size);
    if (cursor_u32(&in) == KIND_MODULE) {
        cursor_skip(&in, sizeof(uint32_t));
        module->start = cursor_u64(&in);
        cursor_skip(&in, sizeof(uint32_t)); /* the number of ranges */
        module->end = module->start + cursor_u32(&in);
    }
    module->hash = XXH64(bytes->bytes, bytes->size, entry->address);
    if (bytes->size != entry->size)
        buffer_free(bytes);
    return bytes->size;
}

/* The hash of a known module that lies in this one's way; or NULL. */
static const uint64_t *find_overlap(const struct erlang_modules *modules,
                                    const struct module *module)
{
    const struct range *range = range_map_next(&modules->known, module->start);
    return range && range->start < module->end ? range->value : NULL;
}

static void pass_on(struct erlang_modules *modules, const struct module *module, uint64_t now,
                    const struct code_sink *sink)
{
    struct code_event event = {
        .kind = CODE_LOADED, .flags = CODE_EVENT_UNTIMED, .time = now, .since = modules->read_at};
    if (module->end <= module->start ||
        !erlang_module_parse(cursor_over(module->bytes.bytes, module->bytes.size), event, sink))
        return;
    for (struct range old; range_map_take(&modules->known, module->start, module->end, &old);)
        free(old.value);
    range_map_insert(&modules->known, (struct range){module->start, module->end,
                                                     bytes_copy(&module->hash, sizeof(uint64_t))});
}

/* OTP 25 keeps the entries of purged modules, so the newer of two at one address must win. */
void erlang_modules_read(struct erlang_modules *modules, struct memory *memory, uint64_t now,
                         bool is_thorough, const struct code_sink *sink)
{
    VECTOR(struct module) fresh = {0};
    struct list_entry entry = {0};
    bool has_met_known = false;
    size_t held = 0;
    memory_read(memory, modules->descriptor + FIRST_ENTRY_OFFSET, &entry.next, sizeof entry.next);
    for (uint64_t count = 0, previous = 0;
         entry.next && count < MODULE_LIMIT && held < HELD_LIMIT && (is_thorough || !has_met_known);
         count++) {
        /* An entry that is freed meanwhile leads astray: its successor does not point back. */
        uint64_t address = entry.next;
        struct module module;
        if (!memory_read(memory, address, &entry, sizeof entry) ||
            (previous && entry.previous != previous) || !read_module(memory, &entry, &module))
            break;
        previous = address;
        const uint64_t *overlap = find_overlap(modules, &module);
        has_met_known |= overlap && *overlap == module.hash;
        if (overlap && has_met_known) {
            buffer_free(&module.bytes);
        } else {
            held += module.bytes.size;
            vector_push(&fresh, module);
        }
    }
    for (size_t i = fresh.count; i--;) {
        pass_on(modules, &fresh.items[i], now, sink);
        buffer_free(&fresh.items[i].bytes);
    }
    vector_free(&fresh);
    modules->read_at = now;
}

void erlang_modules_free(struct erlang_modules *modules)
{
    range_map_each (range, &modules->known)
        free(range->value);
    range_map_free(&modules->known);
}

#include "code_lines.h"

#include <mono/jit/jit.h>
#include <stdlib.h>

#include "first_code.h"

#define KNOWN_MAJOR 6
#define FIRST_KNOWN_MINOR 8
#define LAST_KNOWN_MINOR 12
#define LONGEST_HEAD 4
#define HAS_DEBUG_DATA 1
#define IS_INLINE 2
#define HEAD_FLAG_BITS 2
#define FLAG_EXIT 2

/* The start of a MonoJitInfo. */
struct jit_info {
    MonoMethod *method;
    void *next;
    void *start;
    uint32_t unwind_number;
    int32_t size;
    uint32_t flags;
    void *gc_info;
    const uint8_t *sequence_points;
};

bool code_lines_are_readable(void)
{
    char *version = mono_get_runtime_build_info();
    if (!version)
        return false;
    char *end;
    long major = strtol(version, &end, 10);
    long minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    mono_free(version);
    return major == KNOWN_MAJOR && minor >= FIRST_KNOWN_MINOR && minor <= LAST_KNOWN_MINOR;
}

/* A number gives their size and form, and then they follow. */
static struct cursor find_notes(MonoJitInfo *code, MonoDomain *domain, bool *has_debug_data)
{
    const struct jit_info *info = (const struct jit_info *)code;
    if (info->start != mono_jit_info_get_code_start(code) ||
        info->size != mono_jit_info_get_code_size(code) || !info->sequence_points ||
        !first_code_is(info->method, domain, info->start))
        return (struct cursor){0};
    struct cursor in = cursor_over(info->sequence_points, LONGEST_HEAD);
    uint64_t head = cursor_varint(&in);
    if (in.failed || !(head & IS_INLINE))
        return (struct cursor){0};
    *has_debug_data = head & HAS_DEBUG_DATA;
    return cursor_over(in.at, head >> HEAD_FLAG_BITS);
}

static uint32_t read_zigzag(struct cursor *in)
{
    uint32_t value = cursor_varint(in);
    return (value >> 1) ^ -(value & 1);
}

/* What only the debugger needs. False for a note that stands for no statement. */
static bool skip_debug_data(struct cursor *in)
{
    uint64_t flags = cursor_varint(in);
    for (uint64_t successors = cursor_varint(in); successors && in->left; successors--)
        cursor_varint(in);
    return !(flags & FLAG_EXIT);
}

struct code_lines code_lines_read(MonoJitInfo *code, MonoDomain *domain,
                                  const struct source_points *points)
{
    bool has_debug_data = false;
    struct cursor in =
        points->count ? find_notes(code, domain, &has_debug_data) : (struct cursor){0};
    struct code_lines lines = {0};
    if (in.left)
        lines.items = calloc(in.left / 2 + 1, sizeof *lines.items);
    if (!lines.items)
        return lines;
    lines.items[lines.count++] = (struct channel_line){0, source_points_line(points, 0)};
    for (uint32_t il_offset = 0, offset = 0; in.left;) {
        il_offset += read_zigzag(&in);
        offset += read_zigzag(&in);
        if ((has_debug_data && !skip_debug_data(&in)) || in.failed || (int32_t)il_offset < 0)
            continue;
        struct channel_line line = {offset, source_points_line(points, il_offset)};
        struct channel_line *last = &lines.items[lines.count - 1];
        if (offset == last->offset)
            *last = line;
        else if (offset > last->offset && line.line != last->line)
            lines.items[lines.count++] = line;
    }
    return lines;
}

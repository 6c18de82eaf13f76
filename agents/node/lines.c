#include "lines.h"

#include <stdlib.h>
#include <string.h>

/* A position has three fields. Each of the last two holds one more than its value, or 0. */
#define POSITION_EXTERNAL 1
#define POSITION_OFFSET(position) ((uint32_t)((position) >> 1) & 0x3fffffff)
#define POSITION_INLINING(position) ((uint32_t)((position) >> 31) & 0xffff)
/* An entry of the inlining positions starts with the position of the call. */
#define INLINING_SIZE 16
#define INLINING_DEPTH_LIMIT 256
/* A table's first entry is relative to this offset, which stands for the function's entry. */
#define FUNCTION_ENTRY_OFFSET (-1)

struct source {
    const char *script;
    const char *line_ends;
    struct heap_bytes inlinings;
};

static uint64_t take_varint(struct heap_bytes *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; in->size && shift < 64; shift += 7) {
        uint8_t byte = *in->at++;
        in->size--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static uint64_t take_zigzag(struct heap_bytes *in)
{
    uint64_t value = take_varint(in);
    return value >> 1 ^ -(value & 1);
}

static uint32_t line_of(const struct source *source, uint64_t position)
{
    for (unsigned depth = 0; POSITION_INLINING(position); depth++) {
        size_t index = POSITION_INLINING(position) - 1;
        if (depth == INLINING_DEPTH_LIMIT || index >= source->inlinings.size / INLINING_SIZE)
            return 0;
        memcpy(&position, source->inlinings.at + index * INLINING_SIZE, sizeof position);
    }
    if (position & POSITION_EXTERNAL || !POSITION_OFFSET(position))
        return 0;
    return heap_script_line(source->script, source->line_ends, POSITION_OFFSET(position) - 1);
}

static void add_line(struct lines *lines, uint32_t offset, uint32_t line)
{
    if (lines->count && lines->items[lines->count - 1].offset == offset)
        lines->count--;
    if (!lines->count || lines->items[lines->count - 1].line != line)
        lines->items[lines->count++] = (struct channel_line){offset, line};
}

static struct lines read_positions(const struct heap *heap, const struct source *source,
                                   const char *table)
{
    struct heap_bytes in = heap_bytes(table);
    /* An entry takes two bytes at least. */
    struct lines lines = {.items = calloc(in.size / 2 + 1, sizeof *lines.items)};
    int64_t offset = FUNCTION_ENTRY_OFFSET;
    uint64_t position = 0;
    while (lines.items && in.size) {
        offset += (uint32_t)take_varint(&in) >> heap->release->position_flag_bits;
        position += take_zigzag(&in);
        add_line(&lines, offset < 0 ? 0 : offset, line_of(source, position));
    }
    return lines;
}

static struct lines read_bytecode(const struct heap *heap, const struct source *source,
                                  const char *bytecode)
{
    return read_positions(
        heap, source, heap_field(heap, bytecode, heap->release->bytecode_positions, HEAP_BYTES));
}

/*
 * Turns the offsets of bytecode into those of its baseline code. `lengths` gives the length of the
 * prologue's machine code, and then of each bytecode's.
 */
static bool map_to_baseline(struct lines *lines, const struct bytecode_sizes *sizes,
                            struct heap_bytes bytecode, struct heap_bytes lengths)
{
    uint32_t machine_offset = take_varint(&lengths);
    size_t offset = 0;
    size_t next = 0;
    while (lengths.size) {
        size_t size = bytecode_size_at(sizes, bytecode, offset);
        if (size == 0)
            return false;
        offset += size;
        for (; next < lines->count && lines->items[next].offset < offset; next++)
            lines->items[next].offset = machine_offset;
        machine_offset += take_varint(&lengths);
    }
    return offset == bytecode.size && next == lines->count;
}

static struct lines read_machine_code(const struct heap *heap, const struct bytecode_sizes *sizes,
                                      struct source *source, const char *code)
{
    const struct heap_release *release = heap->release;
    const char *table = heap_field(heap, code, release->code_positions, HEAP_BYTES);
    const char *bytecode = heap_field(heap, code, release->code_data, HEAP_BYTECODE);
    if (bytecode) {
        struct lines lines = read_bytecode(heap, source, bytecode);
        if (!map_to_baseline(&lines, sizes, heap_bytecode(heap, bytecode), heap_bytes(table)))
            lines.count = 0;
        return lines;
    }
    const char *deoptimisation = heap_field(heap, code, release->code_data, HEAP_ARRAY);
    if (!deoptimisation)
        return (struct lines){0};
    source->inlinings =
        heap_bytes(heap_element(heap, deoptimisation, heap->inlining_positions_index, HEAP_BYTES));
    return read_positions(heap, source, table);
}

struct lines lines_read(const struct heap *heap, const struct bytecode_sizes *sizes,
                        const struct v8_event *event)
{
    struct source source = {0};
    source.script = heap_field(heap, *event->function, heap->release->function_script, HEAP_SCRIPT);
    source.line_ends = heap_field(heap, source.script, heap->script_line_ends, HEAP_ARRAY);
    if (!source.line_ends)
        return (struct lines){0};
    if (event->code_type == V8_BYTECODE)
        return read_bytecode(heap, &source, heap_bytecode_around(heap, event->start));
    return read_machine_code(heap, sizes, &source, heap_code_around(heap, event->start));
}

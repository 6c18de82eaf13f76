#include "runtime/node/found_code.h"

#include "base/cursor.h"
#include "runtime/node/label.h"
#include "runtime/node/v8_source.h"

#define SIZES_SYMBOL "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define SIZES_ROWS 3
/* The first four bytecodes are prefixes: the even ones double operands, the odd ones quadruple. */
#define PREFIX_COUNT 4
/* An entry of the inlining positions starts with the position of the call. */
#define INLINING_SIZE 16
#define INLINING_DEPTH_LIMIT 256

/* Labels without a function, from which the tier and the kind follow as they do for the hook's. */
#define BYTECODE_LABEL "JS:~"
static const char *const labels[] = {
    [V8_NO_JAVASCRIPT] = "RegExp:Regular expression code",
    [V8_SPARKPLUG] = "JS:^",
    [V8_MAGLEV] = "JS:+",
    [V8_TURBOFAN] = "JS:*",
};

void bytecode_sizes_read(struct binary *binary, struct bytecode_sizes *sizes)
{
    struct symbol symbol;
    if (binary_find_symbol(binary, SIZES_SYMBOL, &symbol) && symbol.size % SIZES_ROWS == 0 &&
        symbol.size <= (size_t)SIZES_ROWS * (UINT8_MAX + 1))
        sizes->table.size = binary_read(binary, symbol.address,
                                        buffer_room(&sizes->table, symbol.size), symbol.size);
}

/* With its prefix. 0 if unknown. */
static size_t take_bytecode(const struct bytecode_sizes *sizes, struct cursor *in)
{
    size_t count = sizes->table.size / SIZES_ROWS;
    uint8_t first = cursor_u8(in);
    bool is_prefix = first < PREFIX_COUNT;
    uint8_t operation = is_prefix ? cursor_u8(in) : first;
    size_t row = is_prefix ? 1 + first % 2 : 0;
    size_t size = operation < count ? sizes->table.bytes[row * count + operation] : 0;
    cursor_skip(in, size - 1);
    return in->failed ? 0 : size + is_prefix;
}

static void add_line(struct code *code, uint32_t offset, uint32_t line)
{
    if (code->lines.count && vector_last(&code->lines).offset == offset)
        code->lines.count--;
    if (!code->lines.count || vector_last(&code->lines).line != line)
        vector_push(&code->lines, (struct code_line){offset, line, NULL});
}

/* Inlined code has the line of the call in the function itself. */
static uint32_t line_of(const struct v8_script *script, const struct buffer *inlinings,
                        uint64_t position)
{
    for (unsigned depth = 0; v8_position_inlining(position); depth++) {
        struct cursor in = cursor_over(inlinings->bytes, inlinings->size);
        cursor_skip(&in, (uint64_t)(v8_position_inlining(position) - 1) * INLINING_SIZE);
        position = cursor_u64(&in);
        if (in.failed || depth == INLINING_DEPTH_LIMIT)
            return 0;
    }
    uint32_t character = 0;
    return v8_position_in_script(position, &character) ? v8_script_line(script, character) : 0;
}

static void add_lines(struct v8_heap *heap, struct code *code, uint64_t shared, uint64_t table,
                      const struct buffer *inlinings)
{
    const struct v8_script *script = v8_script_of(heap, shared);
    v8_positions positions = {0};
    if (v8_positions_read(heap, table, &positions)) {
        vector_each (entry, &positions)
            add_line(code, entry->offset, line_of(script, inlinings, entry->position));
    }
    vector_free(&positions);
}

static void add_bytecode_lines(struct v8_heap *heap, struct code *code, uint64_t shared,
                               uint64_t bytecode)
{
    uint64_t table = v8_field(heap, bytecode, heap->layout.release.bytecode_positions, V8_BYTES);
    add_lines(heap, code, shared, table, &(struct buffer){0});
}

/* The table gives the length of the prologue's machine code, and then of each bytecode's. */
static bool move_lines_to_baseline(struct v8_heap *heap, const struct bytecode_sizes *sizes,
                                   const struct v8_code *found, struct code *code)
{
    CLEANUP(buffer_free) struct buffer bytecode = {0};
    CLEANUP(buffer_free) struct buffer table = {0};
    if (!code->lines.count || !v8_bytes_read(heap, found->bytecode, &bytecode) ||
        !v8_bytes_read(heap, found->positions, &table))
        return false;
    struct cursor operations = cursor_over(bytecode.bytes, bytecode.size);
    struct cursor lengths = cursor_over(table.bytes, table.size);
    uint32_t machine_offset = cursor_varint(&lengths);
    size_t next = 0;
    while (lengths.left && !lengths.failed && take_bytecode(sizes, &operations)) {
        size_t end = bytecode.size - operations.left;
        for (; next < code->lines.count && code->lines.items[next].offset < end; next++)
            code->lines.items[next].offset = machine_offset;
        machine_offset += cursor_varint(&lengths);
    }
    return !lengths.left && !operations.left && !operations.failed && next == code->lines.count;
}

/* Only sampled code is found, so counting it would mislead. */
static struct code *new_code(struct v8_heap *heap, uint64_t start, uint32_t size, const char *label,
                             uint64_t shared)
{
    struct code *code = code_new(start, size, label, strlen(label));
    if (!size || !node_label_read(code, NULL) ||
        (shared && !v8_function_read(heap, shared, &code->arena, &code->function))) {
        code_release(code);
        return NULL;
    }
    code->flags &= ~CODE_COUNTED;
    return code;
}

struct code *found_bytecode(struct v8_heap *heap, uint64_t bytecode, uint64_t shared)
{
    uint64_t start = bytecode - V8_OBJECT_TAG + heap->layout.bytecode_data;
    struct code *code = new_code(heap, start, v8_length(heap, bytecode), BYTECODE_LABEL, shared);
    if (code)
        add_bytecode_lines(heap, code, shared, bytecode);
    return code;
}

struct code *found_machine_code(struct v8_heap *heap, const struct bytecode_sizes *sizes,
                                const struct v8_code *found, uint64_t shared)
{
    struct code *code = new_code(heap, found->start, found->size, labels[found->compiler], shared);
    if (!code)
        return NULL;
    code->bytes = allocate(code->size);
    if (!memory_read(heap->memory, code->address, code->bytes, code->size)) {
        code_release(code);
        return NULL;
    }
    if (found->compiler == V8_SPARKPLUG) {
        add_bytecode_lines(heap, code, shared, found->bytecode);
        if (!move_lines_to_baseline(heap, sizes, found, code))
            vector_free(&code->lines);
    } else if (found->deopt_data) {
        CLEANUP(buffer_free) struct buffer inlinings = {0};
        int index = heap->layout.deopt_inlining_positions;
        v8_bytes_read(heap, v8_element(heap, found->deopt_data, index, V8_BYTES), &inlinings);
        add_lines(heap, code, shared, found->positions, &inlinings);
    }
    return code;
}

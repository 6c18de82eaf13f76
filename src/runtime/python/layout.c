#include "runtime/python/layout.h"

#include <string.h>

#include "base/alloc.h"

#define MINOR_VERSION(version) ((version) >> 16)
#define RELEASE_LEVEL(version) ((version) >> 4 & 0xf)
#define LEVEL_CANDIDATE 0xc /* from which on the layout is frozen */

#define PYTHON_3_11 0x030b
#define PYTHON_3_12 0x030c
#define PYTHON_3_13 0x030d
#define PYTHON_3_14 0x030e

#define TABLE_COOKIE "xdebugpy"
#define TABLE_WORDS 96
#define TABLE_VERSION 1
#define TABLE_FREE_THREADED 2
#define STATE_LIMIT (UINT32_C(1) << 20)

/* A string's kind follows two bits that say whether it is interned; or a byte, if that is atomic.
 */
#define KIND_SHIFT 2
#define KIND_SHIFT_AFTER_A_BYTE 8
#define UTF8_CACHE_BYTES 16
#define FIRST_LINE_TO_VERSION 24

static const struct layout layout_3_11 = {
    .first_interpreter = 40,
    .interpreter_threads = 16,
    .thread_next = 8,
    .thread_current = 56,
    .thread_chunk = 296,
    .has_cframes = true,
    .cframe_frame = 8,
    .cframe_previous = 16,
    .frame_code = 32,
    .frame_previous = 48,
    .frame_instruction = 56,
    .frame_is_entry = 68,
    .frame_owner = 69,
    .code_first_line = 72,
    .code_file = 112,
    .code_name = 128,
    .code_lines = 136,
    .code_bytecode = 184,
    .object_type = 8,
    .object_size = 16,
    .type_name = 24,
    .bytes_data = 32,
    .string_state = 32,
    .string_kind_shift = KIND_SHIFT,
    .string_ascii_data = 48,
    .string_other_data = 72,
};

static const struct layout layout_3_12 = {
    .first_interpreter = 40,
    .interpreter_threads = 72,
    .thread_next = 8,
    .thread_current = 56,
    .thread_chunk = 232,
    .has_cframes = true,
    .cframe_previous = 8,
    .frame_previous = 8,
    .frame_instruction = 56,
    .frame_owner = 70,
    .code_first_line = 68,
    .code_version = 68 + FIRST_LINE_TO_VERSION,
    .code_file = 112,
    .code_name = 128,
    .code_lines = 136,
    .code_bytecode = 192,
    .object_type = 8,
    .object_size = 16,
    .type_name = 24,
    .bytes_data = 32,
    .string_state = 32,
    .string_kind_shift = KIND_SHIFT,
    .string_ascii_data = 40,
    .string_other_data = 56,
};

/* One offset of `struct layout`, and which word of _Py_DebugOffsets has it; 0 for none. */
struct table_row {
    size_t field;
    uint8_t word_3_13;
    uint8_t word_3_14;
    uint32_t limit;
};

#define IN_STATE(field, ...)                                     \
    {                                                            \
        offsetof(struct layout, field), __VA_ARGS__, STATE_LIMIT \
    }
#define IN_OBJECT(field, ...)                                                               \
    {                                                                                       \
        offsetof(struct layout, field), __VA_ARGS__, LAYOUT_OBJECT_LIMIT - UTF8_CACHE_BYTES \
    }

static const struct table_row table_rows[] = {
    IN_STATE(first_interpreter, 5, 5),    IN_STATE(interpreter_next, 8, 8),
    IN_STATE(interpreter_threads, 9, 9),  IN_STATE(thread_next, 21, 24),
    IN_STATE(thread_current, 23, 26),     IN_STATE(thread_chunk, 26, 29),
    IN_OBJECT(frame_previous, 29, 32),    IN_OBJECT(frame_code, 30, 33),
    IN_OBJECT(frame_instruction, 31, 34), IN_OBJECT(frame_owner, 33, 36),
    IN_OBJECT(frame_copy, 0, 38),         IN_OBJECT(code_file, 35, 40),
    IN_OBJECT(code_name, 37, 42),         IN_OBJECT(code_lines, 38, 43),
    IN_OBJECT(code_first_line, 39, 44),   IN_OBJECT(code_bytecode, 43, 48),
    IN_OBJECT(code_copies, 0, 49),        IN_OBJECT(object_type, 45, 51),
    IN_OBJECT(type_name, 47, 53),         IN_OBJECT(object_size, 65, 75),
    IN_OBJECT(bytes_data, 66, 76),        IN_OBJECT(string_state, 68, 78),
    IN_OBJECT(string_ascii_data, 70, 80),
};

static bool read_table(struct binary *binary, uint64_t runtime, uint32_t version,
                       struct layout *layout)
{
    uint64_t words[TABLE_WORDS];
    if (binary_read(binary, runtime, words, sizeof words) != sizeof words ||
        memcmp(words, TABLE_COOKIE, sizeof *words) != 0 || words[TABLE_VERSION] != version)
        return false;
    bool is_3_14 = MINOR_VERSION(version) == PYTHON_3_14;
    *layout = (struct layout){0};
    for (const struct table_row *row = table_rows; row < table_rows + COUNT_OF(table_rows); row++) {
        unsigned word = is_3_14 ? row->word_3_14 : row->word_3_13;
        uint64_t offset = word ? words[word] : 0;
        if (offset > row->limit)
            return false;
        memcpy((char *)layout + row->field, &(uint32_t){offset}, sizeof(uint32_t));
    }
    if (layout->code_first_line + FIRST_LINE_TO_VERSION < layout->code_lines)
        layout->code_version = layout->code_first_line + FIRST_LINE_TO_VERSION;
    layout->string_other_data = layout->string_ascii_data + UTF8_CACHE_BYTES;
    layout->string_kind_shift =
        is_3_14 && words[TABLE_FREE_THREADED] ? KIND_SHIFT_AFTER_A_BYTE : KIND_SHIFT;
    return true;
}

uint32_t layout_version(struct binary *binary)
{
    struct symbol symbol;
    uint32_t version = 0;
    if (binary_find_export(binary, "Py_Version", &symbol))
        binary_read(binary, symbol.address, &version, sizeof version);
    return version;
}

bool layout_knows(uint32_t version)
{
    return MINOR_VERSION(version) >= PYTHON_3_11 && MINOR_VERSION(version) <= PYTHON_3_14;
}

bool layout_find(struct binary *binary, struct layout *layout, uint64_t *runtime)
{
    uint32_t version = layout_version(binary);
    struct symbol symbol;
    if (!layout_knows(version) || RELEASE_LEVEL(version) < LEVEL_CANDIDATE ||
        binary_info(binary)->word_size != sizeof(uint64_t) ||
        !binary_find_export(binary, "_PyRuntime", &symbol))
        return false;
    *runtime = symbol.address;
    if (MINOR_VERSION(version) >= PYTHON_3_13)
        return read_table(binary, symbol.address, version, layout);
    *layout = MINOR_VERSION(version) == PYTHON_3_12 ? layout_3_12 : layout_3_11;
    return true;
}

#include "runtime/luajit/prototype.h"

#include <inttypes.h>
#include <limits.h>

#include "base/cursor.h"
#include "base/text.h"

#define TYPE_STRING 4
#define TYPE_PROTOTYPE 7
#define STRING_HEADER_BYTES 24
#define BYTECODE_LIMIT (1 << 22)

bool lua_prototype_parse(const uint8_t *header, uint64_t address, struct lua_prototype *prototype)
{
    if (header[LUA_TYPE_OFFSET] != TYPE_PROTOTYPE)
        return false;
    struct cursor in = cursor_over(header, LUA_PROTOTYPE_BYTES);
    *prototype = (struct lua_prototype){.address = address};
    cursor_skip(&in, LUA_TYPE_OFFSET + 3); /* the type, and numbers of parameters and slots */
    prototype->bytecode_count = cursor_u32(&in);
    cursor_skip(&in, 2 * sizeof(uint64_t)); /* padding, and the collector's list */
    prototype->constants = cursor_u64(&in);
    cursor_skip(&in, 2 * sizeof(uint64_t)); /* upvalues, and numbers of constants */
    uint32_t size = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint32_t)); /* the number of upvalues, flags, and its first trace */
    prototype->chunk_name = cursor_u64(&in);
    prototype->first_line = cursor_u32(&in);
    prototype->line_count = cursor_u32(&in);
    prototype->line_table = cursor_u64(&in);
    uint64_t bytecode_end = LUA_PROTOTYPE_BYTES + prototype->bytecode_count * LUA_BYTECODE_BYTES;
    return prototype->bytecode_count && prototype->bytecode_count <= BYTECODE_LIMIT &&
           prototype->constants - address >= bytecode_end &&
           prototype->constants - address <= size &&
           (!prototype->line_table || prototype->line_table - address <= size);
}

bool lua_prototype_read(struct memory *memory, uint64_t address, struct lua_prototype *prototype)
{
    uint8_t header[LUA_PROTOTYPE_BYTES];
    return memory_read(memory, address, header, sizeof header) &&
           lua_prototype_parse(header, address, prototype);
}

/* "@FILE" or "=NAME". Any other is the source text itself, which is the program's data. */
static const char *describe_chunk(const char *chunk, const struct lua_prototype *prototype,
                                  struct code *code)
{
    if (chunk[0] == '@') {
        code->function.file = arena_copy_text(&code->arena, chunk + 1);
        return path_basename(chunk + 1);
    }
    if (chunk[0] == '=')
        return chunk + 1;
    return prototype->line_table ? "(string)" : "(bytecode)";
}

bool lua_prototype_name(struct memory *memory, const struct lua_prototype *prototype,
                        struct code *code)
{
    char string[STRING_HEADER_BYTES + PATH_MAX];
    size_t size = memory->read(memory, prototype->chunk_name, string, sizeof string - 1);
    if (size <= STRING_HEADER_BYTES || string[LUA_TYPE_OFFSET] != TYPE_STRING)
        return false;
    string[size] = '\0';
    uint32_t line = prototype->line_table ? prototype->first_line : 0;
    code->function =
        (struct source_function){.module = "lua", .line = line, .flags = FUNCTION_MANAGED};
    const char *chunk = describe_chunk(string + STRING_HEADER_BYTES, prototype, code);
    AUTO_FREE char *name = line ? text_format("%s:%" PRIu32, chunk, line) : text_copy(chunk);
    code->function.name = arena_copy_text(&code->arena, name);
    return true;
}

/* The table has no entry for the first bytecode, which is the function's head. */
static size_t line_entry_bytes(const struct lua_prototype *prototype)
{
    if (prototype->line_count <= UINT8_MAX)
        return sizeof(uint8_t);
    return prototype->line_count <= UINT16_MAX ? sizeof(uint16_t) : sizeof(uint32_t);
}

uint32_t lua_prototype_line(struct memory *memory, const struct lua_prototype *prototype,
                            uint64_t address)
{
    uint64_t index = (address - prototype->address - LUA_PROTOTYPE_BYTES) / LUA_BYTECODE_BYTES;
    size_t width = line_entry_bytes(prototype);
    uint32_t distance = 0;
    if (!prototype->line_table || index >= prototype->bytecode_count ||
        (index &&
         !memory_read(memory, prototype->line_table + (index - 1) * width, &distance, width)))
        return 0;
    return prototype->first_line + distance;
}

static void read_lines(struct memory *memory, const struct lua_prototype *prototype,
                       struct code *code)
{
    size_t width = line_entry_bytes(prototype);
    size_t size = (prototype->bytecode_count - 1) * width;
    AUTO_FREE uint8_t *table = allocate(size + 1);
    if (!memory_read(memory, prototype->line_table, table, size))
        return;
    vector_push(&code->lines, (struct code_line){.line = prototype->first_line});
    struct cursor in = cursor_over(table, size);
    for (uint32_t offset = LUA_BYTECODE_BYTES; in.left; offset += LUA_BYTECODE_BYTES) {
        uint32_t line = prototype->first_line + (uint32_t)cursor_unsigned(&in, width);
        if (line != vector_last(&code->lines).line)
            vector_push(&code->lines, (struct code_line){.offset = offset, .line = line});
    }
}

struct code *lua_prototype_code(struct memory *memory, const struct lua_prototype *prototype)
{
    struct code *code = code_new(prototype->address + LUA_PROTOTYPE_BYTES,
                                 prototype->bytecode_count * LUA_BYTECODE_BYTES, "", 0);
    if (!lua_prototype_name(memory, prototype, code)) {
        code_release(code);
        return NULL;
    }
    code->flags = CODE_BYTECODE;
    code->tier = TIER_INTERPRETER;
    if (prototype->line_table)
        read_lines(memory, prototype, code);
    return code;
}

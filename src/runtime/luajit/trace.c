#include "runtime/luajit/trace.h"

#include "base/cursor.h"
#include "base/file.h"
#include "runtime/luajit/prototype.h"
#include "unwind/instruction.h"

#define TYPE_TRACE 9
#define PROTOTYPE_OFFSET 64
#define HEADER_BYTES 106
#define TRACE_BYTES_LIMIT (4 * MIB)

/* Its address marks code as ours. */
static const char compiler[] = "LuaJIT";

/* A side trace starts with its parent's area, and a trace that ends gives all back. */
struct spill_area {
    uint32_t bytes;
    bool is_studied;
    uint32_t first_bytes;
    uint32_t whole_from;
    uint32_t gone_from;
};

bool lua_trace_read(struct memory *memory, uint64_t address, uint32_t number,
                    struct lua_trace *trace)
{
    uint8_t header[HEADER_BYTES];
    if (!memory_read(memory, address, header, sizeof header) ||
        header[LUA_TYPE_OFFSET] != TYPE_TRACE)
        return false;
    struct cursor in = cursor_over(header, sizeof header);
    cursor_skip(&in, PROTOTYPE_OFFSET);
    *trace = (struct lua_trace){.address = address, .prototype = cursor_u64(&in)};
    trace->first_bytecode = cursor_u64(&in);
    cursor_skip(&in, LUA_BYTECODE_BYTES);
    trace->code_size = cursor_u32(&in);
    trace->code = cursor_u64(&in);
    cursor_skip(&in, sizeof(uint32_t) + sizeof(uint16_t)); /* its loop, and its side traces */
    trace->spill_bytes = cursor_u16(&in);
    return cursor_u16(&in) == number && trace->code_size && trace->code_size <= TRACE_BYTES_LIMIT &&
           trace->code && trace->code <= UINT64_MAX - trace->code_size;
}

struct code *lua_trace_code(struct memory *memory, const struct lua_trace *trace)
{
    struct lua_prototype prototype;
    struct code *code = code_new(trace->code, trace->code_size, "", 0);
    code->bytes = allocate(code->size);
    if (!lua_prototype_read(memory, trace->prototype, &prototype) ||
        !lua_prototype_name(memory, &prototype, code) ||
        !memory_read(memory, code->address, code->bytes, code->size)) {
        code_release(code);
        return NULL;
    }
    uint32_t line = lua_prototype_line(memory, &prototype, trace->first_bytecode);
    vector_push(&code->lines, (struct code_line){.line = line});
    struct spill_area *area = arena_allocate(&code->arena, sizeof *area);
    *area = (struct spill_area){.bytes = trace->spill_bytes, .gone_from = UINT32_MAX};
    code->detail = area;
    code->kind = 1;
    code->compiler = compiler;
    code->tier = TIER_OPTIMISED;
    return code;
}

bool lua_is_trace(const struct code *code)
{
    return code && code->compiler == compiler;
}

/* A trace is straight code. */
static void study(const struct code *code, struct spill_area *area)
{
    struct instruction next;
    for (uint32_t at = 0; at < code->size && instruction_decode(code->bytes + at, code->size - at,
                                                                sizeof(uint64_t), &next);) {
        at += next.length;
        if (next.effect == EFFECT_ADD_SP && next.amount > 0) {
            area->gone_from = at;
        } else if (next.effect == EFFECT_ADD_SP && -(int64_t)next.amount <= area->bytes) {
            area->first_bytes = area->bytes + next.amount;
            area->whole_from = at;
        }
    }
    area->is_studied = true;
}

uint32_t lua_trace_spill_at(struct code *code, uint32_t offset)
{
    struct spill_area *area = code->detail;
    if (area->bytes && !area->is_studied)
        study(code, area);
    if (offset >= area->gone_from)
        return 0;
    return offset < area->whole_from ? area->first_bytes : area->bytes;
}

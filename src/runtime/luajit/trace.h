/* One compiled trace (GCtrace of lj_jit.h, with 64-bit references). */
#pragma once

#include "jit/code.h"
#include "target/memory.h"

/* Without padding, so that two can be compared. */
struct lua_trace {
    uint64_t address;
    uint64_t prototype;
    uint64_t first_bytecode;
    uint64_t code;
    uint32_t code_size;
    uint32_t spill_bytes; /* by which it extends the interpreter's frame */
};

/* False unless a finished trace of this number is there. */
bool lua_trace_read(struct memory *memory, uint64_t address, uint32_t number,
                    struct lua_trace *trace);

/* Named by the function and the line at which it starts; or NULL. */
struct code *lua_trace_code(struct memory *memory, const struct lua_trace *trace);

/* `code` may be NULL. */
bool lua_is_trace(const struct code *code);

/* How much of the spill area stands before the instruction at `offset`. */
uint32_t lua_trace_spill_at(struct code *code, uint32_t offset);

/*
 * A Lua function as LuaJIT keeps it (GCproto of lj_obj.h, with 64-bit references). Functions have
 * no names, so they are known by where they are defined. The collector may free one at any time, so
 * all that is read is checked.
 */
#pragma once

#include "jit/code.h"
#include "target/memory.h"

#define LUA_TYPE_OFFSET 9 /* in every object */
#define LUA_PROTOTYPE_BYTES 104
#define LUA_BYTECODE_BYTES 4

/* Without padding, so that two can be compared. */
struct lua_prototype {
    uint64_t address;
    uint64_t bytecode_count; /* they follow the header */
    uint64_t constants;
    uint64_t chunk_name;
    uint64_t line_table;
    uint32_t first_line;
    uint32_t line_count;
};

/* `header` has LUA_PROTOTYPE_BYTES. False if it is none. */
bool lua_prototype_parse(const uint8_t *header, uint64_t address, struct lua_prototype *prototype);
bool lua_prototype_read(struct memory *memory, uint64_t address, struct lua_prototype *prototype);

/* Gives `code` its function. */
bool lua_prototype_name(struct memory *memory, const struct lua_prototype *prototype,
                        struct code *code);

/* Of the bytecode at `address`; 0 if unknown. */
uint32_t lua_prototype_line(struct memory *memory, const struct lua_prototype *prototype,
                            uint64_t address);

/* Named code that stands for all of the bytecodes, with their lines; or NULL. */
struct code *lua_prototype_code(struct memory *memory, const struct lua_prototype *prototype);

/*
 * Which function the interpreter was running. It keeps the next bytecode's address in rbx, and that
 * of the function's constants in r15, so a sample tells both. All zero is ready.
 */
#pragma once

#include "base/map.h"
#include "unwind/walk.h"

struct lua_interpreted {
    struct map by_constants;
    uint64_t round; /* the caller moves it on; what was read in an earlier one is checked again */
};

enum lua_finding {
    LUA_FUNCTION_ADDED,
    LUA_FUNCTION_NONE,   /* the registers are not those of a Lua function */
    LUA_FUNCTION_UNREAD, /* they look so, but lead to none that holds the bytecode */
};

enum lua_finding lua_interpreted_add(struct lua_interpreted *functions, struct walk *walk);

void lua_interpreted_free(struct lua_interpreted *functions);

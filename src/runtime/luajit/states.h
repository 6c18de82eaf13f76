/*
 * The Lua states of a process, and their traces. LuaJIT exports nothing that leads to them, but its
 * code keeps r14 pointing into one block with the main thread, the global state and the compiler's
 * (GG_State of lj_dispatch.h). The places within that block differ from build to build, so each is
 * found by what it points at. All zero is ready.
 */
#pragma once

#include "base/map.h"
#include "runtime/luajit/trace.h"
#include "target/process.h"

struct lua_state {
    uint64_t global;
    uint64_t read_at;
    VECTOR(struct lua_trace) traces; /* by number; all zero for none */
};

struct lua_states {
    VECTOR(struct lua_state) all;
    struct map tried;             /* values of r14 */
    struct map threads;           /* that were seen to belong to a state */
    uint32_t table_offset;        /* of the array of traces, from a global state; 0 until found */
    VECTOR(uint32_t) spill_sizes; /* of any trace so far, rising */
};

/* True if this r14 leads to a state that was not known. */
bool lua_states_discover(struct lua_states *states, struct process *process, uint64_t dispatch);

/* Tells of the traces that came and went since the last call. */
void lua_states_poll(struct lua_states *states, struct process *process, uint64_t now,
                     const struct code_sink *sink);

/* Whether a coroutine or main thread of a known state is at this address. */
bool lua_states_have_thread(struct lua_states *states, struct memory *memory, uint64_t address);

void lua_states_free(struct lua_states *states);

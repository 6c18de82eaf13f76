/*
 * All Lua functions of one entry from C share one native frame, the interpreter's. A trace runs in
 * it too, and extends it; so does the code that leaves a trace, though the interpreter's unwind row
 * covers that code and does not say so.
 */
#pragma once

#include "runtime/luajit/interpreted.h"
#include "runtime/luajit/states.h"
#include "unwind/row_step.h"

struct lua_stepper {
    struct lua_states states;
    struct lua_interpreted functions;
    struct short_row row; /* the interpreter's */
    size_t row_size;
    struct code *interpreter;
    struct code *unread;
    struct code *trace_exit;
};

void lua_stepper_init(struct lua_stepper *stepper);

/* For a place in LuaJIT's own binary. */
bool lua_is_in_interpreter(const struct lua_stepper *stepper, struct walk *walk,
                           const struct place *place);

enum step lua_step_interpreter(struct lua_stepper *stepper, struct walk *walk,
                               const struct place *place);
enum step lua_step_trace(struct lua_stepper *stepper, struct walk *walk, const struct place *place);

/* For anonymous code without a name, which may be anyone's. */
enum step lua_step_unknown(struct lua_stepper *stepper, struct walk *walk,
                           const struct place *place);

void lua_stepper_free(struct lua_stepper *stepper);

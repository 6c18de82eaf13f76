/*
 * One module in the VM's list for debuggers: the ranges of its code with their names and lines, in
 * a format of the VM's own (erts/emulator/beam/jit/beam_jit_metadata.cpp).
 */
#pragma once

#include "base/cursor.h"
#include "base/range_map.h"
#include "jit/code.h"

/* Where its code lies. Empty for an entry of another kind. */
struct range erlang_module_bounds(struct cursor in);

/* Passes on its code, with `event` as the pattern; but nothing unless all is sound. */
bool erlang_module_parse(struct cursor in, struct code_event event, const struct code_sink *sink);

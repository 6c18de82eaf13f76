/*
 * The loaded modules, from the list that the VM keeps for debuggers at `__jit_debug_descriptor`.
 * Since OTP 25, each entry has the ranges of one module's code with their names and lines, in a
 * format of the VM's own (erts/emulator/beam/jit/beam_jit_metadata.cpp). The newest comes first.
 */
#pragma once

#include "base/cursor.h"
#include "base/range_map.h"
#include "jit/code.h"
#include "target/memory.h"

struct erlang_modules {
    uint64_t descriptor;
    uint64_t read_at;
    uint64_t checked_at;    /* when it was last certain which modules have been purged */
    struct range_map known; /* each module that was passed on, by where its code lies or lay */
};

/* Passes on the code of new modules. Unless `is_thorough`, it stops at the first that it knows. */
void erlang_modules_read(struct erlang_modules *modules, struct memory *memory, uint64_t now,
                         bool is_thorough, const struct code_sink *sink);

/* The same for one entry, with `event` as the pattern. Passes on nothing unless all is sound. */
bool erlang_module_parse(struct cursor in, struct code_event event, const struct code_sink *sink);

void erlang_modules_free(struct erlang_modules *modules);

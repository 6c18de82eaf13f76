/*
 * The loaded modules, from the list that the VM keeps for debuggers at `__jit_debug_descriptor`.
 * It has been there since OTP 25. The newest comes first.
 */
#pragma once

#include "runtime/erlang/module_entry.h"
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

void erlang_modules_free(struct erlang_modules *modules);

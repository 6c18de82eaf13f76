/*
 * Names for the interpreter's frames. Each holds its code block and the function object that was
 * called. The VM publishes no layout, so the offsets are those of one release, and a frame is named
 * only if both lead to the same executable. Names are spelt as in the jitdump, so that a function
 * is one function in all tiers.
 */
#pragma once

#include "base/map.h"
#include "jit/code.h"
#include "runtime/jsc/version.h"
#include "target/memory.h"

struct jsc_interpreted {
    bool is_readable;
    struct map by_code_block;
    uint64_t round; /* what was read in an earlier one is checked again */
    bool is_stale;  /* all is to be forgotten, once no walk refers to it */
};

bool jsc_interpreted_knows(const struct jsc_version *version);

/* Between two walks. */
void jsc_interpreted_begin_round(struct jsc_interpreted *functions);

/* NULL if in doubt. */
struct code *jsc_interpreted_find(struct jsc_interpreted *functions, struct memory *memory,
                                  uint64_t code_block, uint64_t callee);

void jsc_interpreted_free(struct jsc_interpreted *functions);

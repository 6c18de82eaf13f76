/* The instructions of a piece of optimised code after which the next one may not run. */
#pragma once

#include <stdint.h>

#include "base/vector.h"
#include "jit/code.h"

#define NO_TARGET UINT32_MAX

enum jump_kind {
    JUMP_SOMETIMES,
    JUMP_ALWAYS,
    JUMP_RETURN,
    JUMP_TRAP,
};

struct jump {
    uint32_t start;
    uint32_t end;
    uint32_t target; /* NO_TARGET unless it is written in the instruction */
    enum jump_kind kind;
};

struct jumps {
    VECTOR(struct jump) list; /* by offset */
};

/* Adds those within `span` of `bytes`. The span must start with an instruction. */
void inlining_jumps_find(struct jumps *jumps, const uint8_t *bytes, struct code_span span);

void inlining_jumps_free(struct jumps *jumps);

/*
 * The calls to the deoptimiser that end Maglev's code. Until V8 14 they are all that ties its
 * instructions to the source: each check jumps to one, and each call names one in its safepoint.
 */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

/* Both are -1 for none. */
struct deopt_origin {
    int32_t script_offset;
    int32_t inlining;
};

struct deopt_call {
    uint32_t return_offset;
    uint32_t exit;        /* its index */
    uint32_t exit_offset; /* in the code */
};

struct deopt_calls {
    VECTOR(struct deopt_call) list;
};

/* Finds those of all `count` exits in the code's relocation records, which it reverses in place. */
bool deopt_origins_read(uint8_t *relocations, size_t size, struct deopt_origin *origins,
                        size_t count);

#define DEOPT_SAFEPOINTS_HEADER_SIZE 16

/* How long the table of safepoints that starts with this header is. `count_at` is an offset. */
uint64_t deopt_safepoints_size(struct cursor header, unsigned count_at);

bool deopt_calls_read(struct cursor safepoints, unsigned count_at, struct deopt_calls *calls);

void deopt_calls_free(struct deopt_calls *calls);

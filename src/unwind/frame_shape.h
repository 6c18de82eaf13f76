/*
 * Unwind rules for code that comes without any, worked out from its x86 instructions. A frame
 * pointer alone goes wrong in a prologue, an epilogue and a frameless leaf: it skips the caller.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All offsets are in bytes. */
struct frame_shape {
    bool known;
    bool return_by_sp; /* the return address is at sp + sp_offset */
    bool return_by_bp; /* ... at rbp + bp_offset */
    bool bp_saved;     /* the caller's rbp is at the return address's slot + saved_bp_offset */
    bool bp_lost;      /* it is neither saved nor still in rbp */
    bool sp_varies;    /* somewhere in the function, so only rbp is sure to lead out of it */
    uint8_t return_register; /* holds the return address, or X86_REGISTER_COUNT */
    int32_t sp_offset;
    int32_t bp_offset;
    int32_t saved_bp_offset;
};

struct frame_shapes;

/* Follows every direct path from the function's first byte. The result is one block, for `free`. */
struct frame_shapes *frame_shapes_analyse(const uint8_t *bytes, size_t size, unsigned word_size);

/* Before the instruction that holds this byte. Not `known` where no direct path leads. */
struct frame_shape frame_shapes_at(const struct frame_shapes *shapes, uint64_t offset);

/*
 * For an instruction whose function's start is unknown: follows one path from it, and knows the
 * shape if that reaches a return or the linking of a frame before any call.
 */
struct frame_shape frame_shape_ahead(const uint8_t *bytes, size_t size, unsigned word_size);

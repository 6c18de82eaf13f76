/*
 * Where the return address is at each instruction of a method. Many optimised and precompiled
 * methods have no frame pointer, and no jump leads to a funclet (a catch, filter or finally block,
 * which is called like a function but keeps its method's rbp). But RyuJIT moves rsp only in
 * prologues and epilogues unless it has linked rbp, so one pass from top to bottom finds it all.
 */
#pragma once

#include "jit/code.h"

enum frame_base {
    FRAME_UNKNOWN,
    FRAME_BY_SP, /* the return address is at rsp + depth */
    FRAME_BY_BP, /* it is just above where rbp points */
};

/* Holds from `offset` up to the next row's. */
struct frame_row {
    uint32_t offset;
    uint32_t depth;
    uint32_t
        bp_below; /* the caller's rbp is this far below the return address; 0 if still in rbp */
    uint8_t base;
    bool in_funclet;
    bool
        on_tier0_frame; /* the return address leads into the frame that this OSR method took over */
};

/* The code has its bytes. The rows are worked out once, and kept in its `detail`. */
const struct frame_row *dotnet_frame_row(struct code *code, uint32_t offset);

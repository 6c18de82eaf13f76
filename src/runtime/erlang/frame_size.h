/*
 * How far above the stack pointer a function's return address is. Its slots are not cleared when
 * they are allocated, so until its next call they may hold return addresses of long ago. The
 * instructions from here to a return or a tail call tell how many there are.
 */
#pragma once

#include "target/process.h"

enum erlang_frame_base {
    ERLANG_FRAME_UNKNOWN,
    ERLANG_FRAME_BY_SP,
    ERLANG_FRAME_BY_BP, /* under +JPperf */
};

struct erlang_frame {
    enum erlang_frame_base base;
    uint32_t offset;
};

/* `code` has its bytes. At `offset` it may have switched to the scheduler's stack for a while. */
struct erlang_frame erlang_frame_at(const struct process *process, const struct code *code,
                                    uint32_t offset, bool is_switched);

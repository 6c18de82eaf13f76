/*
 * Where V8's code keeps its return address at one instruction. The code has no unwind tables, and
 * reading it from its start would mislead: it is entered in the middle, and on frames that other
 * code has made. But rbp is never anything other than a frame pointer in it, so the question is
 * only whether that frame is this code's own. The instructions that lie ahead answer it.
 */
#pragma once

#include "target/process.h"

enum way_out_kind {
    WAY_OUT_UNKNOWN = 1,
    WAY_OUT_LINKED,   /* rbp is this code's frame */
    WAY_OUT_STACK,    /* rbp is the caller's; the return address is at sp + `where` */
    WAY_OUT_REGISTER, /* rbp is the caller's; the return address is in register `where` */
};

struct way_out {
    enum way_out_kind kind;
    uint32_t where;
};

/* `address` is the binary's own. */
struct way_out way_out_of_builtin(const struct binary *binary, uint64_t address);

/* The code must have its bytes. */
struct way_out way_out_of_compiled(const struct code *code, uint32_t offset);

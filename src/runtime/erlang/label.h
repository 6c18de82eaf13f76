/* What the VM calls a range of its code. Its table for debuggers, map and dump all agree. */
#pragma once

#include "jit/code.h"

enum erlang_kind {
    ERLANG_FOREIGN,
    ERLANG_FUNCTION,
    ERLANG_PROLOGUE, /* just before its function, and ending in the first jump of a call to it */
    ERLANG_STUB,
    ERLANG_BIF_CALL,
    ERLANG_SCHEDULER,
    ERLANG_PROCESS_END, /* what a process's first function returns to */
};

bool erlang_read_label(struct code *code);

/* `code` may be NULL. */
enum erlang_kind erlang_kind_of(const struct code *code);

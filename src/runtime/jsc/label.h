#pragma once

#include "jit/code.h"

/* The maker in our own labels for interpreted functions. */
#define JSC_INTERPRETER "Interpreter"
#define JSC_ANONYMOUS "(anonymous)"

enum jsc_kind {
    JSC_FOREIGN,
    JSC_FUNCTION,     /* links a frame of its own */
    JSC_STUB,         /* is called, or is jumped to by a stub that was */
    JSC_PIECE,        /* is jumped to by a function, and runs in its frame */
    JSC_RETURN_POINT, /* jumps to the interpreter, where a call returns */
    JSC_ARITY_FIXUP,  /* moves a frame, to make room for missing arguments */
};

bool jsc_read_label(struct code *code);

/* `code` may be NULL. */
enum jsc_kind jsc_kind_of(const struct code *code);

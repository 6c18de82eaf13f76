/* A stack walk in a made-up process. */
#pragma once

#include "unwind/unwinder.h"

/* Fill in `process`, and the request's `step` and `context` if there are rules of a runtime's. */
struct fuzz_walker {
    struct unwind_request request;
    struct unwind_history history;
    struct unwinder *unwinder;
};

/* `stack` is a copy from the stack pointer up. Checks that each frame lies within its code. */
struct unwind_result fuzz_walk(struct fuzz_walker *walker, const struct registers *registers,
                               const void *stack, size_t size);

/* From as many words as there are registers. All are known. */
struct registers fuzz_registers(const void *words);

void fuzz_walker_free(struct fuzz_walker *walker);

/* What the JITs compiled, in the processes and times that a selection covers. */
#pragma once

#include "query/selection.h"

struct compiler_total {
    enum tier tier;
    const char *compiler;
    uint64_t methods;
    uint64_t bytes;
};

/* Making a function's bytecode is not counted here. */
struct recompiled {
    const struct profile_function *function;
    uint64_t compilations; /* in the one process that compiled it most */
    uint64_t bytes;
    uint64_t by_tier[TIER_COUNT];
};

struct compilations {
    uint64_t methods;
    uint64_t bytes;
    VECTOR(struct compiler_total) compilers; /* by tier */
    VECTOR(struct recompiled) recompiled;    /* more than once; the most often first */
};

void compilations_make(const struct selection *selection, struct compilations *compilations);
void compilations_free(struct compilations *compilations);

/* Traced calls by function. A recursive function's total has each moment once. */
#pragma once

#include "query/breakdown.h"

struct caller {
    const struct row *row;
    uint64_t calls;
};

struct callee {
    const struct row *row; /* its `self` and `total` are nanoseconds */
    uint64_t calls;
    VECTOR(struct caller) callers; /* the most frequent first */
};

/* It must not be moved. */
struct calls {
    struct breakdown breakdown;
    VECTOR(struct callee) functions; /* by self time, then by total */
};

void calls_make(const struct selection *like, struct calls *calls);
void calls_free(struct calls *calls);

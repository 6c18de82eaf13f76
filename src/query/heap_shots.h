/* The heap shots in a selection's processes and times. Growth is within one process. */
#pragma once

#include "query/activities.h"

struct heap_holder {
    const char *name; /* a type, or a kind of root */
    uint64_t references;
};

struct heap_amount {
    int64_t count;
    int64_t bytes;
};

struct heap_type {
    const char *name;
    struct heap_amount live;
    VECTOR(struct heap_holder) holders; /* the one with most references first */
};

struct heap_shot {
    uint64_t time;
    const char *reason;
    const struct profile_process *process;
    const struct heap_shot *previous; /* of its process; NULL for the first */
    bool is_last;                     /* of its process */
    struct heap_amount live;
    VECTOR(struct heap_type) types; /* the largest first */
    struct map places;              /* from a name to `types`, from 1 */
};

struct heap_shots {
    VECTOR(struct heap_shot) all; /* the earliest first */
};

void heap_shots_make(const struct selection *selection, struct heap_shots *shots);
void heap_shots_free(struct heap_shots *shots);

/* How much more of the type there is than in an earlier shot. */
struct heap_amount heap_type_growth(const struct heap_type *type, const struct heap_shot *earlier);

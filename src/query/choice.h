/* Which event, processes and threads a query's words mean. An error says what there is instead. */
#pragma once

#include "profile/profile.h"
#include "query/query.h"

struct choice {
    uint32_t event;
    bool *processes; /* by index in the profile */
    bool *threads;   /* only those of chosen processes */
};

/* A name matches whole if it can, and otherwise as a part. Free the choice even after an error. */
struct error *choice_make(const struct profile *profile, const struct query *query,
                          struct choice *choice);

void choice_free(struct choice *choice);

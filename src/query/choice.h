/* What in a profile a query's words mean. An error says what there is instead. */
#pragma once

#include "profile/profile.h"
#include "query/query.h"

struct choice {
    uint32_t event;
    bool *processes;                 /* by index in the profile */
    bool *owners;                    /* chosen processes, with a chosen thread if any is named */
    bool *threads;                   /* only those of chosen processes */
    bool *contexts;                  /* those of chosen threads that have the chosen labels */
    bool *states;                    /* by context too */
    VECTOR(struct time_range) times; /* in order, and apart */
};

/* A name matches whole if it can, and otherwise as a part. Free the choice even after an error. */
struct error *choice_make(const struct profile *profile, const struct query *query,
                          struct choice *choice);

/* How many of `count` times, from `first` on and `spacing` apart, are chosen. */
uint64_t choice_count_times(const struct choice *choice, uint64_t first, uint64_t spacing,
                            uint64_t count);

void choice_free(struct choice *choice);

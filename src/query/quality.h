/* What is unknown or doubtful about a selection, and how many of its samples that touches. */
#pragma once

#include "query/selection.h"

struct quality_problem {
    const struct profile_problem *problem;
    uint64_t samples;
};

struct quality {
    uint64_t lost;
    uint64_t throttled;
    VECTOR(struct quality_problem) problems; /* the largest first, then the notes */
};

/* Lost samples have a time but no thread, so only the query's times choose among them. */
void quality_make(const struct selection *selection, struct quality *quality);
void quality_free(struct quality *quality);

/*
 * Of the problems with at least `least` samples, or NULL. What is lost, unnamed or truncated comes
 * before what is only doubtful.
 */
const struct quality_problem *quality_largest(const struct quality *quality, uint64_t least);

/* One word: "truncated". */
const char *problem_kind_name(enum problem_kind kind);

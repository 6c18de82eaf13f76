/* What the runtimes did in a selection's processes and times, and how completely that was seen. */
#pragma once

#include "query/selection.h"

/* For what concerns a whole process: choosing one of its threads chooses it. */
bool activity_is_chosen(const struct selection *selection, const struct profile_activity *activity,
                        enum activity_kind kind);

struct coverage {
    bool is_watched;
    uint32_t flags;                            /* enum coverage_flag, of any process */
    VECTOR(struct profile_coverage) processes; /* one for each */
};

void coverage_make(const struct selection *selection, enum activity_kind kind,
                   struct coverage *coverage);
void coverage_free(struct coverage *coverage);

/* The activities that have one name, one detail, or both. What is not compared is empty. */
struct tally_row {
    const char *name;
    const char *detail;
    uint64_t count;
    uint64_t duration;
    uint64_t bytes;
};

enum tally_key {
    TALLY_BY_NAME = 1,
    TALLY_BY_DETAIL = 2,
};

struct tally {
    struct tally_row total;
    VECTOR(struct tally_row) rows; /* the longest first, then the most frequent */
};

void tally_make(const struct selection *selection, enum activity_kind kind, unsigned keys,
                struct tally *tally);
void tally_free(struct tally *tally);

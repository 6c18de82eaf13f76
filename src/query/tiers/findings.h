/* What a VM engineer would look for in the tiers, told only where the evidence is enough. */
#pragma once

#include "query/tiers/history.h"

enum finding_kind {
    FINDING_NEVER_OPTIMISED,
    FINDING_RECOMPILED,
    FINDING_WARMING_UP,
};

/* By enum finding_kind. */
extern const char *const finding_kind_names[];

struct deoptimisations {
    bool are_watched;
    uint64_t of_function;
    uint64_t nameless;  /* in its process: any of them may be the function's */
    const char *reason; /* its latest, or "" */
};

/* Its evidence is in the history that it points into. */
struct finding {
    enum finding_kind kind;
    uint32_t process;
    const struct function_history *function; /* NULL for FINDING_WARMING_UP */
    const struct tier_step *step;            /* for FINDING_RECOMPILED */
    struct deoptimisations deoptimisations;  /* the same */
};

struct findings {
    VECTOR(struct finding) all; /* those about whole processes first, then the hottest */
};

void findings_make(const struct selection *selection, const struct tier_history *history,
                   struct findings *findings);
void findings_free(struct findings *findings);

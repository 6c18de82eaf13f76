/*
 * The weight of any set of places in the selection's stacks. A sample that passes through several
 * of them, as in a recursion, counts once, and no stack is ever walked.
 */
#pragma once

#include "query/selection.h"

struct cost {
    uint64_t self;
    uint64_t total;
};

/* Beside a stack of the profile. */
struct stack_weight {
    uint64_t own;
    uint64_t physical; /* with that of the functions inlined at its instruction */
    uint64_t total;
    uint32_t order; /* depth first, so its descendants are the next `size - 1` */
    uint32_t size;
};

/* The innermost frame of a stack, under a key of the caller's choice. */
struct visit {
    uint64_t key;
    uint64_t self;
    const struct stack_weight *weight;
};

struct visits {
    VECTOR(struct visit) all;
};

ALLOCATES struct stack_weight *stack_weights_make(const struct selection *selection);

/* Whether a stack's innermost frame is inlined in the one before. */
bool stack_ends_inlined(const struct profile *profile, uint32_t stack);

/* By key. */
void visits_sort(struct visits *visits);

/* The cost of the visits from `*next` on whose keys are at most `last_key`, which it passes. */
struct cost visits_take(struct visits *visits, size_t *next, uint64_t last_key);

void visits_free(struct visits *visits);

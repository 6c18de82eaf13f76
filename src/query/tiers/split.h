/*
 * Self time by tier. What the collector, the compiler, the runtime or native code does for a
 * managed function is charged to that function, under its own tier.
 */
#pragma once

#include "query/selection.h"

/* Sets of tiers. */
#define TIER_BIT(tier) (UINT32_C(1) << (tier))
#define ALL_TIERS (TIER_BIT(TIER_COUNT) - 1)

enum unit_kind {
    UNIT_SCRIPT,
    UNIT_CLASS,
    UNIT_MODULE, /* an assembly or a binary */
};

/* By enum unit_kind. */
extern const char *const unit_kind_names[];

struct tier_row {
    const char *name;
    const struct profile_function *function; /* NULL for a unit */
    enum unit_kind kind;                     /* for a unit */
    uint64_t self;
    uint64_t tiers[TIER_COUNT];
};

struct tier_rows {
    VECTOR(struct tier_row) all; /* the heaviest first */
};

/* In the selection's weights, and only of the chosen tiers. */
struct tier_split {
    struct tier_row total;
    struct tier_rows units;
    struct tier_rows functions;
    struct interner names;
};

void tier_split_make(const struct selection *selection, uint32_t tiers, struct tier_split *split);
void tier_split_free(struct tier_split *split);

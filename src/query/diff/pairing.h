/* Ways to pair the items of a fresh run with those that are known. Id 0 is none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"

/* Counts who has each key, to pair two where each side has just one. All zero is empty. */
struct key_census {
    struct map known;
    struct map fresh;
};

void key_census_add(struct map *side, uint64_t key, uint32_t id);

/* The one known id with this key, if one fresh id has it too. Otherwise 0. */
uint32_t key_census_partner(const struct key_census *census, uint64_t key);
void key_census_free(struct key_census *census);

struct position {
    uint32_t line;
    uint32_t column;
    uint64_t number; /* see stable_stem */
};

/* One of the functions that only their positions tell apart. */
struct sibling {
    struct position position;
    double samples;
    uint32_t id;
    uint32_t partner;
};

/* In order of position. */
struct siblings {
    struct sibling *items;
    size_t count;
};

int position_compare(const struct position *a, const struct position *b);

/* Pairs those at equal positions. True if each side is left with a hot one: they have moved. */
bool siblings_pair_in_place(struct siblings known, struct siblings fresh);

/*
 * After that: an edit moves functions but keeps their order, so this finds the pairs in order that
 * leave the fewest hot ones alone. Unless they `have_moved`, the pairs so far stand.
 */
void siblings_pair_in_order(struct siblings known, struct siblings fresh, bool have_moved);

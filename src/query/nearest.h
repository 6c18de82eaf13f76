/* Of many names, the few that someone who mistyped a part of one most likely meant. */
#pragma once

#include "base/alloc.h"

#define NEAREST_KEPT 5
#define NEAREST_LONGEST_TYPED 64

struct near_name {
    const char *name;
    size_t distance;
};

struct nearest {
    char letters[NEAREST_LONGEST_TYPED]; /* in lower case */
    size_t length;
    struct near_name best[NEAREST_KEPT + 1]; /* in order; the last is room to insert */
    size_t count;
};

/* The characters of `ignored` do not count as typed. */
struct nearest nearest_start(const char *typed, const char *ignored);

/* The name stays the caller's. */
void nearest_consider(struct nearest *nearest, const char *name);

/* "'parse', 'parseAll'" */
ALLOCATES char *nearest_list(const struct nearest *nearest);

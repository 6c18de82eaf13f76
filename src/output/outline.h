/*
 * A tree as lines for people. Only a fork indents, so a chain of calls reads straight down, and a
 * chain that repeats itself is shown once.
 */
#pragma once

#include "query/tree.h"

enum outline_kind {
    OUTLINE_NODE,
    OUTLINE_REPEATS, /* the `period` lines above, `count` more times */
    OUTLINE_GAP,     /* `count` frames in the middle of a long chain */
};

struct outline_line {
    enum outline_kind kind;
    const char *guides; /* the lines that join it to its parent */
    uint32_t row;
    uint32_t period;
    bool is_restored;
    size_t count;
    uint64_t self; /* of all the nodes that it stands for */
    uint64_t total;
};

struct outline_options {
    uint64_t least;    /* lighter nodes are hidden */
    size_t most_forks; /* deeper guides show only their inner end */
    bool whole_chains;
    void (*take)(void *context, const struct outline_line *line);
    void *context;
};

/* The tree is sorted. Returns how many branches were hidden. */
size_t outline_walk(const struct tree *tree, const struct outline_options *options);

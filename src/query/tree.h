/*
 * A tree of weights, where each node is a row below a parent. Node 0 is the root, with no row, and
 * a parent comes before its children. Nothing here recurses: stacks are too deep for that.
 */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vector.h"

struct tree_node {
    uint32_t parent;
    uint32_t row : 31;
    bool is_restored : 1; /* in some of its samples, it had left by a tail call */
    uint32_t first_child;
    uint32_t next_sibling;
    uint64_t self;
    uint64_t total;
};

struct tree {
    VECTOR(struct tree_node) nodes;
    struct map index;
};

void tree_init(struct tree *tree);
void tree_free(struct tree *tree);

/* Finds or adds a node. */
uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t row);

/* Adds up the totals from each node's `self`. */
void tree_sum(struct tree *tree);

/* Ends the building, and makes the nodes that have a total ready to be walked. */
void tree_link(struct tree *tree);

/* Puts every node's children in order, the heaviest first. */
void tree_sort(struct tree *tree);

/* The next node in depth-first order, or 0 at the end. `depth` goes up and down with it. */
uint32_t tree_next(const struct tree *tree, uint32_t node, bool enter, uint32_t *depth);

/* Adds to each row's total the weight that passes through it, once however often it does. */
void tree_add_row_totals(const struct tree *tree, uint64_t *totals, size_t row_count);

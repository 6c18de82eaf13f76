/*
 * The bottom-up tree: the rows where weight was spent, and below each its callers. In full it has a
 * node for every frame of every stack, so it grows one level at a time, and only where it is heavy.
 */
#pragma once

#include "query/tree.h"

/*
 * Nodes lighter than `least` get no children. A node's `self` is the weight of the stacks that
 * start there. Returns 0, or the depth at which the tree grew too large and was stopped.
 */
uint32_t callers_make(const struct tree *top_down, uint64_t least, struct tree *callers);

/*
 * What the instructions ahead of a compiled frame's pc will do to the stack pointer. Between
 * recorded calls the frame may be half torn down, or have registers pushed on it, and the JVM keeps
 * no record of either. One path to the next recorded call or to the way out shows both.
 */
#pragma once

#include "runtime/hotspot/blob.h"

/* Offsets from the present stack pointer. */
struct path_ahead {
    int64_t moved;   /* at the path's end */
    int64_t pushed;  /* what is on top of the frame now */
    int64_t bp_slot; /* where the path last popped rbp from, or -1 */
    bool leaves;     /* by a return, or by a jump out of the method */
    bool returns;
};

#define PATH_AHEAD_LIMIT 512

/* Follows at most `limit` instructions. */
struct path_ahead path_ahead_follow(struct jvm *jvm, struct walk *walk, struct blob *blob,
                                    size_t limit);

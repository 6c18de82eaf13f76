/*
 * What a runtime does besides running the program's code. Agents, the recorder and recordings all
 * use these numbers, so kinds are only ever added, at the end.
 *
 * One activity stands for `count` happenings, with their `duration` and `bytes` added up. A field
 * that a kind does not mention, or that its source cannot know, is 0 or empty.
 */
#pragma once

#include <stdint.h>

enum activity_kind {
    /* A pause. name: its generation or kind. detail: its cause. bytes: of heap in use after it. */
    ACTIVITY_GC = 1,
    /* name: the method, or none for a mere total. detail: the compiler. bytes: of code. */
    ACTIVITY_COMPILE = 2,
    /* name: the method. detail: the reason. */
    ACTIVITY_DEOPT = 3,
    /* name: what was loaded, or none for a mere total. detail: "class", "image" or "script". */
    ACTIVITY_LOAD = 4,
    /* name: the type. Where allocations are sampled, count and bytes are unbiased estimates. */
    ACTIVITY_ALLOC = 5,
    /* name: the type. */
    ACTIVITY_THROW = 6,
    /* A wait for a lock that another thread held. name: the type of the lock. */
    ACTIVITY_MONITOR = 7,
    /* Calls of the stack's innermost function by that way. duration: their self time. */
    ACTIVITY_CALL = 8,
    /* Starts a heap shot, to which the process's next two kinds belong. name: why it was taken. */
    ACTIVITY_HEAP_SHOT = 9,
    /* The live objects of the type `name`. */
    ACTIVITY_HEAP_TYPE = 10,
    /* References to objects of the type `name`, from those of the type, or the roots, `detail`. */
    ACTIVITY_HEAP_HOLDER = 11,
    /* A sampled block at `address`. name: the function. count and bytes: as for ACTIVITY_ALLOC. */
    ACTIVITY_MALLOC = 12,
    /* The end of the sampled block at `address`. */
    ACTIVITY_FREE = 13,
    ACTIVITY_KIND_LIMIT,
};

/* Sets of kinds. A subject is known by its first kind: heap shots by ACTIVITY_HEAP_SHOT. */
#define ACTIVITY_BIT(kind) (UINT32_C(1) << (kind))

/* Stands in such a set for allocations that are not sampled. */
#define ACTIVITY_BIT_EVERY_ALLOC ACTIVITY_BIT(0)

/* How completely a source sees one kind. */
enum coverage_flag {
    COVERAGE_SAMPLED = 1, /* counts and bytes are estimates */
    COVERAGE_POLLED = 2,  /* totals are exact, but what happened between two looks is merged */
};

/* What the recorder may ask of a runtime while it runs. */
enum wish {
    WISH_COLLECT, /* garbage, fully */
    WISH_HEAP_SHOT,
    WISH_SUMS, /* send what has been added up so far; only for agents */
    WISH_COUNT,
};

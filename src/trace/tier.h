/* What kind of code ran, in terms that suit every runtime. Recordings store these numbers. */
#pragma once

enum tier {
    TIER_UNKNOWN = 0,
    TIER_NATIVE = 1,
    TIER_KERNEL = 2,
    TIER_INTERPRETER = 3,
    TIER_BASELINE = 4,
    TIER_OPTIMISED = 5,
    TIER_PRECOMPILED = 6, /* managed code that was compiled ahead of time */
    TIER_JIT = 7,         /* from a JIT that does not say how well it compiled */
    TIER_RUNTIME = 8,     /* the VM's own code and its stubs */
    TIER_GC = 9,
    TIER_COMPILER = 10,
    TIER_COUNT
};

/* In lower case: "interpreter". */
const char *tier_name(enum tier tier);

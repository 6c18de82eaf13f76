#include "trace/tier.h"

const char *tier_name(enum tier tier)
{
    static const char *const names[TIER_COUNT] = {
        [TIER_UNKNOWN] = "unknown",         [TIER_NATIVE] = "native",
        [TIER_KERNEL] = "kernel",           [TIER_INTERPRETER] = "interpreter",
        [TIER_BASELINE] = "baseline",       [TIER_OPTIMISED] = "optimised",
        [TIER_PRECOMPILED] = "precompiled", [TIER_JIT] = "jit",
        [TIER_RUNTIME] = "runtime",         [TIER_GC] = "gc",
        [TIER_COMPILER] = "compiler",
    };
    return names[(unsigned)tier < TIER_COUNT ? tier : TIER_UNKNOWN];
}

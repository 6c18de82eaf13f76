/* A sample may stand for several, at even distances in time. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

/* How many of `count` times, from `first` on and `spacing` apart, come before `limit`. */
static inline uint64_t repeats_count_before(uint64_t limit, uint64_t first, uint64_t spacing,
                                            uint64_t count)
{
    if (limit == UINT64_MAX)
        return count;
    if (limit <= first)
        return 0;
    return spacing ? MIN(count, (limit - first - 1) / spacing + 1) : count;
}

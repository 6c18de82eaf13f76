/* Arithmetic on a stranger's numbers, which stops at the largest and never wraps. */
#pragma once

#include <stdint.h>

static inline uint64_t sum_capped(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t product_capped(uint64_t a, uint64_t b)
{
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

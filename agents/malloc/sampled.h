/*
 * The addresses of the live blocks that were sampled. Every free asks, so the usual answer takes
 * one byte of a small table. There are no locks. All zero is empty.
 */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SAMPLED_BUCKET_BITS 16
#define SAMPLED_BUCKETS (1 << SAMPLED_BUCKET_BITS)
#define SAMPLED_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct sampled {
    _Atomic uint8_t taken[SAMPLED_BUCKETS]; /* a bit for each slot of the bucket */
    const void *_Atomic slots[SAMPLED_BUCKETS][CHAR_BIT];
};

static inline unsigned sampled_bucket(const void *block)
{
    return (uintptr_t)block * SAMPLED_GOLDEN_RATIO >> (64 - SAMPLED_BUCKET_BITS);
}

static inline bool sampled_may_hold(struct sampled *set, const void *block)
{
    return atomic_load_explicit(&set->taken[sampled_bucket(block)], memory_order_relaxed);
}

/* False if its bucket is full. */
bool sampled_add(struct sampled *set, const void *block);

/* False if it was not there. */
bool sampled_remove(struct sampled *set, const void *block);

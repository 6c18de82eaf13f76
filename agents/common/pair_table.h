/*
 * A table from two numbers to a third, that only grows. Any thread may use it, and finding takes
 * no lock. Its memory comes from mmap, and is never given back. All zero is empty.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

struct pair_table {
    struct pair_slots *_Atomic slots;
    pthread_mutex_t lock;
};

/* 0 if there is none. */
uint64_t pair_table_find(const struct pair_table *table, uint64_t first, uint64_t second);

/* `value` is not 0. Returns the value that counts: an earlier one, this one, or 0 without memory.
 */
uint64_t pair_table_add(struct pair_table *table, uint64_t first, uint64_t second, uint64_t value);

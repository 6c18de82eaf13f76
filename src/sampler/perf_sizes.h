/* How rate, rings and stack copy are fitted to each other and to the machine. Pure arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/file.h"

#define PERF_PAGE (4 * KIB)
/* A record's size has 16 bits, and the rest of a sample takes up to 1 KiB. */
#define STACK_COPY_MOST (63 * KIB)
#define STACK_COPY_LEAST (4 * KIB)
#define STACK_COPY_USUAL (32 * KIB)
#define SAMPLE_RING_LEAST (2 * PERF_PAGE)
/* A smaller ring is chosen only for want of locked memory. */
#define SAMPLE_RING_SMALL (512 * KIB)

/* `interval`, or a longer one that stays clear of the kernel's limit of samples a second. */
uint64_t perf_fit_interval(uint64_t interval, int64_t most_rate);

/* One CPU's ring for samples: what would be good, halved until all fit `budget` bytes. */
size_t perf_sample_ring_size(uint64_t interval, size_t stack_size, size_t cpus, uint64_t budget);

/* The ring for all other news that goes with it. */
size_t perf_news_ring_size(size_t sample_ring_size);

/* The stack copy: `wanted`, or less. A fixed one gives way only to a ring that cannot hold it. */
uint32_t perf_fit_stack(size_t wanted, bool fixed, uint64_t interval, size_t ring_size);

/* What the native programs share: work of known cost, and functions that keep their frames. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* Neither inlined, nor cloned under another name, nor merged with its twin. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

#define INLINED static inline __attribute__((always_inline))

enum {
    BATCH_STEPS = 200000
};

/* Each step waits for the last, so it takes as long wherever the compiler puts the loop. */
INLINED void burn_steps(uint32_t steps)
{
    for (uint32_t value = 1; steps; steps--) {
        value = value * 1664525 + 1013904223;
        __asm__ volatile("" : "+r"(value));
    }
}

/* This thread's CPU time. Bounding work by it gives as many samples on a loaded machine. */
INLINED double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define FOR_SECONDS(seconds) for (double end_ = cpu_seconds() + (seconds); cpu_seconds() < end_;)

INLINED void burn_seconds(double seconds)
{
    FOR_SECONDS (seconds) {
        burn_steps(BATCH_STEPS);
    }
}

/* From `least` to twice that, so that rounds never beat with the sampling rate. */
INLINED uint32_t jitter(uint32_t *seed, uint32_t least)
{
    *seed = *seed * 1664525 + 1013904223;
    return least + (*seed >> 8) % least;
}

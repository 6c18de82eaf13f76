/*
 * What one sample costs the thread that it interrupts. The kernel does not say, so the calling
 * thread is sampled for a few milliseconds while it does nothing but read the clock: each sample
 * shows as a gap between two readings. What a sample does to a program's caches is not seen.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CALIBRATION_SAMPLES 16

/* Fills in nanoseconds, and returns how many: 0 if no sample could be taken. */
size_t perf_calibrate(size_t stack_size, bool with_kernel, uint64_t costs[CALIBRATION_SAMPLES]);

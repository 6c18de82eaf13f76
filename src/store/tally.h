/*
 * What a stretch of a recording amounts to. A file's heading is the sum of the stretches that it
 * holds, and so stays true when old ones are dropped.
 */
#pragma once

#include "trace/batch.h"

enum measure_kind {
    MEASURE_INTERVAL,
    MEASURE_HOLD,
    MEASURE_UNWIND,
    MEASURE_WRITE,
    MEASURE_RECORDER_CPU,
    MEASURE_PEAK_MEMORY,
    MEASURE_BUFFER_SIZE,
    MEASURE_BUFFER_USE,
    MEASURE_CALIBRATED_COST,
    MEASURE_COUNT,
};

struct measure {
    uint64_t count;
    uint64_t minimum;
    uint64_t total;
    uint64_t maximum;
};

/* All zero is empty. */
struct tally {
    uint64_t start; /* the first and the last instant of sampling; 0 if there was none */
    uint64_t end;
    uint64_t sampled_ns; /* the time between them, less the pauses */
    uint64_t user_ns;
    uint64_t kernel_ns;
    struct measure measures[MEASURE_COUNT];
};

void measure_add(struct measure *measure, uint64_t value);

/* `later` follows what is in `sum`. */
void tally_add(struct tally *sum, const struct tally *later);

void tally_write_cpu_time(const struct tally *tally, struct batch *batch);
void tally_write_overhead(const struct tally *tally, struct batch *batch);

/* An OVERHEAD record with one value. */
void overhead_write_value(struct batch *batch, const char *name, const char *unit, uint64_t value);

#include "store/tally.h"

#include "base/alloc.h"

#define SLOWDOWN_BY_HOLD "nanoseconds a sample, by the time that its thread was held"
#define SLOWDOWN_BY_CALIBRATION "nanoseconds a sample, by timing like samples of the recorder"

static void measure_merge(struct measure *sum, const struct measure *other)
{
    if (!other->count)
        return;
    sum->minimum = sum->count ? MIN(sum->minimum, other->minimum) : other->minimum;
    sum->maximum = MAX(sum->maximum, other->maximum);
    sum->total += other->total;
    sum->count += other->count;
}

void measure_add(struct measure *measure, uint64_t value)
{
    measure_merge(measure, &(struct measure){1, value, value, value});
}

void tally_add(struct tally *sum, const struct tally *later)
{
    sum->start = sum->start ? sum->start : later->start;
    sum->end = MAX(sum->end, later->end);
    sum->sampled_ns += later->sampled_ns;
    sum->user_ns += later->user_ns;
    sum->kernel_ns += later->kernel_ns;
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        measure_merge(&sum->measures[i], &later->measures[i]);
}

void tally_write_cpu_time(const struct tally *tally, struct batch *batch)
{
    struct cpu_time_record record = {tally->end, tally->user_ns, tally->kernel_ns,
                                     tally->end - tally->start - tally->sampled_ns};
    batch_add(batch, &(struct record){RECORD_CPU_TIME, .cpu_time = record});
}

static void write_measure(struct batch *batch, const char *name, const char *unit,
                          const struct measure *measure)
{
    struct overhead_record record = {
        name, unit, measure->count, measure->minimum, measure->total, measure->maximum};
    if (measure->count)
        batch_add(batch, &(struct record){RECORD_OVERHEAD, .overhead = record});
}

void overhead_write_value(struct batch *batch, const char *name, const char *unit, uint64_t value)
{
    write_measure(batch, name, unit, &(struct measure){1, value, value, value});
}

/* The calibration's few samples stand for all that were taken. */
static void write_slowdown(const struct measure *measures, struct batch *batch)
{
    const struct measure *cost = &measures[MEASURE_CALIBRATED_COST];
    uint64_t samples = measures[MEASURE_UNWIND].count;
    if (measures[MEASURE_HOLD].count) {
        write_measure(batch, "slowdown", SLOWDOWN_BY_HOLD, &measures[MEASURE_HOLD]);
    } else if (cost->count) {
        struct measure scaled = {samples, cost->minimum, cost->total / cost->count * samples,
                                 cost->maximum};
        write_measure(batch, "slowdown", SLOWDOWN_BY_CALIBRATION, &scaled);
    }
}

void tally_write_overhead(const struct tally *tally, struct batch *batch)
{
    const struct measure *measures = tally->measures;
    write_measure(batch, "interval", "nanoseconds", &measures[MEASURE_INTERVAL]);
    write_measure(batch, "hold", "nanoseconds", &measures[MEASURE_HOLD]);
    write_measure(batch, "unwind", "nanoseconds", &measures[MEASURE_UNWIND]);
    write_measure(batch, "write", "nanoseconds", &measures[MEASURE_WRITE]);
    write_slowdown(measures, batch);
    overhead_write_value(batch, "recorder_cpu", "nanoseconds",
                         measures[MEASURE_RECORDER_CPU].total);
    overhead_write_value(batch, "recorder_peak_memory", "bytes",
                         measures[MEASURE_PEAK_MEMORY].maximum);
    if (measures[MEASURE_BUFFER_SIZE].maximum)
        overhead_write_value(batch, "kernel_buffer_size", "bytes",
                             measures[MEASURE_BUFFER_SIZE].maximum);
    write_measure(batch, "kernel_buffer_use", "bytes", &measures[MEASURE_BUFFER_USE]);
}

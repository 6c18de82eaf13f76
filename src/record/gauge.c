#include "record/gauge.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampler/perf_calibration.h"

/* After a longer gap, the thread has slept or waited for a processor. */
#define PERIODS_WHILE_RUNNING 2

/* A shorter recording is not worth the milliseconds that a calibration takes. */
#define SAMPLES_BEFORE_CALIBRATION 100

#define STATUS_LIMIT MIB
#define PEAK_MEMORY_KEY "\nVmHWM:"

static void measure_interval(struct gauge *gauge, const struct sampler_info *info,
                             const struct news *news, struct tally *tally)
{
    if (news->sample.state != THREAD_RUNNING || strcmp(info->unit, "nanoseconds") != 0) {
        map_remove(&gauge->last_times, news->tid);
        return;
    }
    uint64_t gap = news->time - map_get(&gauge->last_times, news->tid);
    if (gap && gap < PERIODS_WHILE_RUNNING * info->period)
        measure_add(&tally->measures[MEASURE_INTERVAL], gap);
    map_put(&gauge->last_times, news->tid, MAX(news->time, 1));
}

void gauge_sample(struct gauge *gauge, const struct sampler_info *info, const struct news *news,
                  uint64_t unwind_ns, struct tally *tally)
{
    measure_interval(gauge, info, news, tally);
    measure_add(&tally->measures[MEASURE_UNWIND], unwind_ns);
    if (news->sample.held) {
        measure_add(&tally->measures[MEASURE_HOLD], news->sample.held);
    } else if (news->sample.state == THREAD_RUNNING) {
        gauge->samples_not_held++;
        gauge->stack_bytes += news->sample.stack_size;
    }
}

void gauge_round(const struct sampler_info *info, struct tally *tally)
{
    if (info->ring_use)
        measure_add(&tally->measures[MEASURE_BUFFER_USE], info->ring_use);
}

static void calibrate(struct gauge *gauge, const struct sampler_info *info)
{
    uint64_t costs[CALIBRATION_SAMPLES];
    size_t count =
        perf_calibrate(gauge->stack_bytes / gauge->samples_not_held, info->sees_kernel, costs);
    for (size_t i = 0; i < count; i++)
        measure_add(&gauge->cost, costs[i]);
    gauge->is_calibrated = true;
}

/* getrusage would count the memory of whatever ran us, from before the exec. */
static uint64_t read_peak_memory(void)
{
    CLEANUP(buffer_free) struct buffer status = {0};
    error_free(file_read("/proc/self/status", STATUS_LIMIT, &status));
    const char *line = strstr(buffer_text(&status), PEAK_MEMORY_KEY);
    return line ? strtoull(line + strlen(PEAK_MEMORY_KEY), NULL, 10) * KIB : 0;
}

void gauge_flush(struct gauge *gauge, const struct sampler_info *info, struct tally *tally)
{
    struct measure *measures = tally->measures;
    if (!gauge->is_calibrated && info->ring_size &&
        gauge->samples_not_held >= SAMPLES_BEFORE_CALIBRATION)
        calibrate(gauge, info);
    measures[MEASURE_CALIBRATED_COST] = gauge->cost;

    uint64_t cpu = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    measure_add(&measures[MEASURE_RECORDER_CPU], cpu - gauge->cpu_counted);
    gauge->cpu_counted = cpu;
    measure_add(&measures[MEASURE_PEAK_MEMORY], read_peak_memory());
    measure_add(&measures[MEASURE_BUFFER_SIZE], info->ring_size);
    /* Threads come and go; this costs each of them one interval. */
    map_free(&gauge->last_times);
}

void gauge_free(struct gauge *gauge)
{
    map_free(&gauge->last_times);
}

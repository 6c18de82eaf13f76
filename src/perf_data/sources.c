#include "perf_data/sources.h"

#include <inttypes.h>

#include "base/clock.h"

/* For a file that names none; in the order of the kernel's numbers. */
static const char *const hardware_names[] = {"cycles",       "instructions", "cache-references",
                                             "cache-misses", "branches",     "branch-misses"};
static const char *const software_names[] = {"cpu-clock",        "task-clock",     "page-faults",
                                             "context-switches", "cpu-migrations", "minor-faults",
                                             "major-faults"};

static char *make_name(const struct perf_event_attr *attributes)
{
    uint64_t number = attributes->config;
    if (attributes->type == PERF_TYPE_HARDWARE && number < COUNT_OF(hardware_names))
        return text_copy(hardware_names[number]);
    if (attributes->type == PERF_TYPE_SOFTWARE && number < COUNT_OF(software_names))
        return text_copy(software_names[number]);
    return text_format("event-%" PRIu32 ":0x%" PRIx64, attributes->type, number);
}

static bool is_software(const struct perf_source *source, uint64_t number)
{
    return source->attributes.type == PERF_TYPE_SOFTWARE && source->attributes.config == number;
}

bool perf_source_takes_samples(const struct perf_source *source)
{
    return !is_software(source, PERF_COUNT_SW_DUMMY) && source->attributes.sample_period;
}

void perf_source_write(const struct perf_header *header, struct perf_source *source,
                       struct journal *journal)
{
    const struct perf_event_attr *attributes = &source->attributes;
    bool is_time = is_software(source, PERF_COUNT_SW_CPU_CLOCK) ||
                   is_software(source, PERF_COUNT_SW_TASK_CLOCK);
    uint64_t period = attributes->sample_period;
    if (attributes->freq)
        period = is_time ? SECOND / MAX(attributes->sample_freq, 1) : 1;
    if (!source->name)
        source->name = make_name(attributes);
    source->id = source - header->sources.items + 1;
    struct event_record event = {source->id, source->name, is_time ? "nanoseconds" : "events",
                                 MAX(period, 1),
                                 attributes->exclude_kernel ? 0 : EVENT_SEES_KERNEL};
    journal_add(journal, &(struct record){RECORD_EVENT, .event = event});
}

/* What the parts of the importer share while they read one process and one thread. */
#pragma once

#include "base/capped.h"
#include "base/clock.h"
#include "import/gecko/libraries.h"
#include "import/gecko/table.h"

struct gecko_reading {
    struct builder *builder;
    struct gecko_libraries libraries;
    bool is_export;    /* ours, in the processed form */
    uint64_t interval; /* of the sampler, in nanoseconds */
    uint32_t cpu_event;
    uint32_t wall_event;
    struct event_record exported_event;
    uint64_t skipped_samples;

    /* Of the process in hand. */
    const struct json_value *meta;
    struct gecko_column categories;
    uint64_t start; /* its times are milliseconds since this */
};

struct gecko_thread {
    const struct json_value *json;
    struct gecko_column strings;
    uint32_t process;
    uint32_t id;
};

static inline uint64_t gecko_time(const struct gecko_reading *reading,
                                  const struct json_value *milliseconds)
{
    return sum_capped(reading->start, json_to_count(milliseconds, MILLISECOND));
}

static inline const struct json_value *gecko_category(const struct gecko_reading *reading,
                                                      const struct json_value *index)
{
    return gecko_cell(&reading->categories, gecko_index(index));
}

void gecko_read_samples(struct gecko_reading *reading, const struct gecko_thread *thread);
void gecko_read_markers(struct gecko_reading *reading, const struct gecko_thread *thread);
void gecko_read_counter(struct gecko_reading *reading, const struct json_value *counter,
                        uint32_t process);

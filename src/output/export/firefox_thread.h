/* One thread of the Firefox Profiler's processed form. */
#pragma once

#include "base/clock.h"
#include "output/json.h"
#include "query/sample_runs.h"

#define FIREFOX_MARKER_TYPE "Text"

struct firefox_thread {
    uint32_t index;
    VECTOR(struct selected_run) runs;
    VECTOR(struct firefox_marker {
        const struct profile_marker *marker;
        uint32_t category;
    }) markers;
};

/* With `spreads`, a run is a sample at each of its times; otherwise one that weighs as much. */
void firefox_thread_write(struct json *json, const struct selection *selection,
                          const struct firefox_thread *thread, bool spreads);

/* Every time of the format is in milliseconds. */
static inline void firefox_write_time(struct json *json, const char *key, uint64_t time)
{
    json_real(json, key, (double)time / MILLISECOND);
}

void firefox_write_pid(struct json *json, const struct profile_process *process);

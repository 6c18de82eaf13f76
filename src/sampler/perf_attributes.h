/* What we ask of perf_event_open. These functions are pure; perf_decode reads what they ask for. */
#pragma once

#include <linux/perf_event.h>

#include "sampler/event.h"

struct perf_request {
    const struct event *event;
    uint64_t period;
    uint32_t stack_size;
    bool with_kernel; /* samples in the kernel, and its frames */
    bool counts_lost; /* reading an event tells what it lost: Linux 6.0 */
    bool with_switches;
    bool before_exec;
    bool paused;
};

/* Off until the exec, or until it is switched on. */
struct perf_event_attr perf_attributes_for_samples(const struct perf_request *request);

/* Mappings, forks, execs, names and exits. */
struct perf_event_attr perf_attributes_for_news(const struct perf_request *request);

/* An event that only owns a ring, and wakes its reader each time that so many bytes have come. */
struct perf_event_attr perf_attributes_for_ring(uint32_t wake_bytes);

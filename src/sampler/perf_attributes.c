#include "sampler/perf_attributes.h"

#include <time.h>

#include "sampler/perf_registers.h"

/* PERF_FORMAT_LOST, which the headers of older kernels lack. */
#define READ_FORMAT_LOST (1U << 4)

static struct perf_event_attr silent_event(void)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
        .sample_id_all = 1,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static struct perf_event_attr following_event(const struct perf_request *request)
{
    struct perf_event_attr attributes = silent_event();
    attributes.inherit = 1;
    attributes.read_format = request->counts_lost ? READ_FORMAT_LOST : 0;
    return attributes;
}

struct perf_event_attr perf_attributes_for_samples(const struct perf_request *request)
{
    struct perf_event_attr attributes = following_event(request);
    attributes.type = request->event->type;
    attributes.config = request->event->config;
    attributes.sample_period = request->period;
    attributes.enable_on_exec = request->before_exec && !request->paused;
    attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = perf_registers_mask();
    attributes.sample_stack_user = request->stack_size;
    /* Here and not with the other news, each piece of which wakes the recorder. */
    attributes.context_switch = request->with_switches;
    if (request->with_kernel) {
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.exclude_kernel = 0;
        attributes.exclude_callchain_kernel = 0;
        attributes.exclude_callchain_user = 1;
    }
    return attributes;
}

struct perf_event_attr perf_attributes_for_news(const struct perf_request *request)
{
    struct perf_event_attr attributes = following_event(request);
    attributes.disabled = request->before_exec;
    attributes.enable_on_exec = request->before_exec;
    attributes.mmap = 1;
    attributes.mmap2 = 1;
    attributes.comm = 1;
    attributes.comm_exec = 1;
    attributes.task = 1;
    return attributes;
}

struct perf_event_attr perf_attributes_for_ring(uint32_t wake_bytes)
{
    struct perf_event_attr attributes = silent_event();
    attributes.watermark = 1;
    attributes.wakeup_watermark = wake_bytes;
    return attributes;
}

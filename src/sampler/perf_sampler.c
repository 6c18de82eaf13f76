#include "sampler/perf_sampler.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/poller.h"
#include "base/units.h"
#include "sampler/cpu_list.h"
#include "sampler/operations.h"
#include "sampler/perf_attach.h"
#include "sampler/perf_denial.h"
#include "sampler/perf_machine.h"
#include "sampler/perf_sizes.h"

struct perf_sampler {
    struct sampler base;
    struct error *caveat;
    struct perf_merge merge;
    struct perf_request request;
};

/* 0 or an errno. */
static int open_streams(struct perf_merge *merge, const struct cpu_list *cpus, size_t ring_size)
{
    vector_each (cpu, &cpus->numbers) {
        for (int samples = 0; samples <= 1; samples++) {
            struct perf_stream stream;
            int number = perf_stream_open(&stream, *cpu, samples,
                                          samples ? ring_size : perf_news_ring_size(ring_size));
            if (number)
                perf_stream_close(&stream);
            else
                vector_push(&merge->streams, stream);
            /* A CPU that is offline has nothing to tell. */
            if (number && number != ENODEV)
                return number;
        }
    }
    return merge->streams.count ? 0 : ENODEV;
}

/* Only trying shows how much of the budget this user's other processes have taken. */
static struct error *open_rings(struct perf_sampler *sampler, uint64_t interval, size_t stack_size)
{
    CLEANUP(cpu_list_free) struct cpu_list cpus = cpu_list_online();
    size_t count = cpus.numbers.count;
    size_t size =
        perf_sample_ring_size(interval, stack_size, count, perf_machine_ring_budget(count));
    for (;; size /= 2) {
        int number = open_streams(&sampler->merge, &cpus, size);
        if (!number)
            break;
        perf_merge_free(&sampler->merge);
        if (number != EPERM && number != ENOMEM) {
            struct perf_policy policy = perf_policy_read();
            return perf_explain_denial(&policy, number);
        }
        if (size == SAMPLE_RING_LEAST)
            return error_with_fix(error_new("cannot sample: no locked memory is left for even the "
                                            "smallest rings"),
                                  LOCKED_MEMORY_FIX);
    }
    sampler->base.info.ring_size = size;
    return NULL;
}

static struct error *watch_rings(struct perf_sampler *sampler)
{
    sampler->base.descriptor = poller_open();
    if (sampler->base.descriptor < 0)
        return error_from_errno(errno, "cannot wait for samples");
    vector_each (stream, &sampler->merge.streams) {
        if (!poller_add(sampler->base.descriptor, stream->owner))
            return error_from_errno(errno, "cannot wait for samples");
    }
    return NULL;
}

static struct error *rate_caveat(uint64_t interval, int64_t most_rate)
{
    return error_with_fix(error_new("sampling every %s, since the kernel allows at most %" PRId64
                                    " samples a second",
                                    units_time(interval).text, most_rate),
                          RATE_FIX);
}

static struct error *ring_caveat(const struct sampler_info *info)
{
    return error_with_fix(error_new("locked memory is short, so each CPU's ring has only %s and "
                                    "each sample copies %s of stack",
                                    units_size(info->ring_size).text,
                                    units_size(info->stack_size).text),
                          LOCKED_MEMORY_FIX);
}

/* Settles the rings and the stack copy, and notes what the user did not get. */
static struct error *fit_memory(struct perf_sampler *sampler, const struct sampler_options *options,
                                uint64_t interval)
{
    size_t wanted = options->stack_size ? options->stack_size : STACK_COPY_USUAL;
    bool fixed = options->stack_size_fixed;
    TRY(open_rings(sampler, interval, wanted));
    sampler->base.info.stack_size =
        perf_fit_stack(wanted, fixed, interval, sampler->base.info.ring_size);
    size_t ample_ring = perf_sample_ring_size(interval, wanted, 1, UINT64_MAX);
    if (!sampler->caveat && sampler->base.info.ring_size < SAMPLE_RING_SMALL &&
        sampler->base.info.stack_size < perf_fit_stack(wanted, fixed, interval, ample_ring))
        sampler->caveat = ring_caveat(&sampler->base.info);
    return NULL;
}

static void describe(struct perf_sampler *sampler, const struct perf_request *request)
{
    struct sampler_info *info = &sampler->base.info;
    info->name = "perf";
    info->unit = event_is_time(request->event) ? "nanoseconds" : "events";
    info->period = request->period;
    info->tells_switches = request->with_switches;
    info->sees_kernel = request->with_kernel;
    info->caveat = sampler->caveat;
    if (!info->sees_kernel) {
        struct perf_policy policy = perf_policy_read();
        info->kernel_fix = perf_kernel_fix(&policy);
    }
}

static struct error *start(struct perf_sampler *sampler, const struct sampler_options *options)
{
    const struct event *event = event_find(options->event);
    if (!event)
        return error_new("there is no event '%s'", options->event);
    int64_t most_rate = perf_machine_most_rate();
    uint64_t asked = MAX(options->interval, EVENT_SHORTEST_INTERVAL);
    uint64_t interval = perf_fit_interval(asked, most_rate);
    if (interval != asked)
        sampler->caveat = rate_caveat(interval, most_rate);
    struct perf_request request = {
        .event = event,
        .period = event_period(event, interval),
        .stack_size = STACK_COPY_LEAST,
        .with_switches = options->wants_switches,
        .before_exec = options->before_exec,
        .paused = options->paused,
    };
    perf_machine_raise_limits();
    TRY(perf_machine_probe(&request));
    TRY(fit_memory(sampler, options, interval / event->burst));
    TRY(watch_rings(sampler));
    request.stack_size = sampler->base.info.stack_size;
    sampler->merge.with_kernel = request.with_kernel;
    sampler->merge.interval = interval;
    sampler->merge.tick = perf_machine_tick();
    sampler->merge.clock_offset = perf_machine_clock_offset();
    TRY(perf_attach(&sampler->merge, &request, options->pid));
    sampler->request = request;
    describe(sampler, &request);
    if (!options->before_exec && !options->paused)
        sampler_set_running(&sampler->base, true);
    return NULL;
}

static struct perf_merge *merge_of(struct sampler *sampler)
{
    return &((struct perf_sampler *)sampler)->merge;
}

static struct error *follow(struct sampler *sampler, pid_t pid)
{
    /* It may be a new child of one that is followed, and have inherited its events. */
    merge_of(sampler)->may_repeat = true;
    return perf_attach(merge_of(sampler), &((struct perf_sampler *)sampler)->request, pid);
}

static void set_running(struct sampler *sampler, bool running)
{
    vector_each (stream, &merge_of(sampler)->streams) {
        if (stream->carries_samples)
            perf_stream_enable(stream, running);
    }
}

static uint64_t begin_round(struct sampler *sampler)
{
    uint64_t now = clock_now();
    perf_merge_begin_round(merge_of(sampler), now);
    sampler->info.ring_use = 0;
    vector_each (stream, &merge_of(sampler)->streams) {
        if (stream->carries_samples)
            sampler->info.ring_use =
                MAX(sampler->info.ring_use, stream->round_end - stream->ring.tail);
    }
    return now;
}

static bool next(struct sampler *sampler, struct news *news)
{
    return perf_merge_next(merge_of(sampler), news);
}

static uint64_t highest_later_sp(struct sampler *sampler, pid_t tid)
{
    return perf_merge_highest_later_sp(merge_of(sampler), tid);
}

static void close_sampler(struct sampler *sampler)
{
    close_descriptor_at(&sampler->descriptor);
    perf_merge_free(merge_of(sampler));
    error_free(((struct perf_sampler *)sampler)->caveat);
    free(sampler);
}

static const struct sampler_operations operations = {
    .follow = follow,
    .set_running = set_running,
    .begin_round = begin_round,
    .next = next,
    .highest_later_sp = highest_later_sp,
    .close = close_sampler,
};

struct error *perf_sampler_open(const struct sampler_options *options, struct sampler **sampler)
{
    struct perf_sampler *opened = allocate_zeroed(1, sizeof *opened);
    opened->base = (struct sampler){.operations = &operations, .descriptor = -1};
    struct error *error = start(opened, options);
    if (error)
        close_sampler(&opened->base);
    else
        *sampler = &opened->base;
    return error;
}

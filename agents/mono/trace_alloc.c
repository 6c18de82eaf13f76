/* Allocations: all of them, or those that hold a byte of a Poisson process over all bytes. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/random.h"
#include "trace_stack.h"

#define COVERAGE_TEXT_SIZE 64

static uint64_t size_of(struct tracer *tracer, MonoObject *object, struct trace_type **type)
{
    *type = trace_type_of(tracer, object->vtable);
    uint64_t size = atomic_load_explicit(&(*type)->size, memory_order_relaxed);
    if (size)
        return size;
    size = object_size_aligned(mono_object_get_size(object));
    if ((*type)->has_one_size)
        atomic_store(&(*type)->size, size);
    return size;
}

/* Asking for a function's frame address gives it a frame pointer, next to its return address. */
#define RETURN_SLOT() ((const uintptr_t *)__builtin_frame_address(0) + 1)

static void on_every_alloc(MonoProfiler *profiler, MonoObject *object)
{
    struct tracer *tracer = tracer_of(profiler);
    struct trace_thread *thread = trace_thread_current(tracer);
    if (!thread)
        return;
    struct trace_type *type;
    uint64_t size = size_of(tracer, object, &type);
    uint32_t path = trace_stack_path_of_alloc(tracer, thread, type, RETURN_SLOT());
    trace_thread_count(thread, ACTIVITY_ALLOC, path, type->name, 1, size);
}

/* Above 0 and below 1. */
static double draw(struct trace_thread *thread)
{
    return ((double)(random_next(&thread->random) >> 12) + 0.5) * 0x1p-52;
}

static int64_t draw_gap(struct trace_thread *thread, double interval)
{
    return (int64_t)fmin(-log(draw(thread)) * interval, 0x1p62);
}

/* Up or down by chance, so that sums have no bias. */
static uint64_t round_fairly(struct trace_thread *thread, double value)
{
    return (uint64_t)(value + draw(thread));
}

static void on_alloc_to_sample(MonoProfiler *profiler, MonoObject *object)
{
    struct tracer *tracer = tracer_of(profiler);
    struct trace_thread *thread = trace_thread_current(tracer);
    if (!thread)
        return;
    double interval = (double)tracer->request.interval;
    if (!thread->random) {
        thread->random = sender_now() ^ (uint64_t)thread->tid << 32;
        thread->bytes_to_sample = draw_gap(thread, interval);
    }
    struct trace_type *type;
    uint64_t size = size_of(tracer, object, &type);
    thread->bytes_to_sample -= (int64_t)size;
    if (thread->bytes_to_sample >= 0)
        return;
    thread->bytes_to_sample = draw_gap(thread, interval);
    double weight = -1 / expm1(-(double)size / interval); /* one over its chance */
    uint32_t path = trace_stack_path_of_alloc(tracer, thread, type, RETURN_SLOT());
    trace_thread_count(thread, ACTIVITY_ALLOC, path, type->name, round_fairly(thread, weight),
                       round_fairly(thread, weight * (double)size));
}

void trace_alloc_start(struct tracer *tracer)
{
    if (!trace_request_has(&tracer->request, ACTIVITY_ALLOC) || !mono_profiler_enable_allocations())
        return;
    trace_stacks_start(tracer);
    if (tracer->request.kinds & ACTIVITY_BIT_EVERY_ALLOC || !tracer->request.interval) {
        sender_coverage(tracer->sender, ACTIVITY_ALLOC, 0, "every allocation");
        mono_profiler_set_gc_allocation_callback(tracer->handle, on_every_alloc);
        return;
    }
    char method[COVERAGE_TEXT_SIZE];
    snprintf(method, sizeof method, "one sample in %" PRIu64 " bytes", tracer->request.interval);
    sender_coverage(tracer->sender, ACTIVITY_ALLOC, COVERAGE_SAMPLED, method);
    mono_profiler_set_gc_allocation_callback(tracer->handle, on_alloc_to_sample);
}

void trace_alloc_stop(struct tracer *tracer)
{
    mono_profiler_set_gc_allocation_callback(tracer->handle, NULL);
}

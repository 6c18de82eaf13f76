/*
 * One activity for each collection, as Mono's own log has one line. Where a pause holds several,
 * they share it out. Mono raises these events under the collector's lock.
 */
#include <mono/metadata/mono-gc.h>
#include <stdatomic.h>
#include <time.h>

#include "watch.h"

#define NURSERY 0
#define PART_LIMIT 8
#define SECOND_NS UINT64_C(1000000000)
#define LEAST_MEASURING_GAP_NS UINT64_C(10000000)
/* Measuring the used size walks the heap, so it gets no more than this share of the time. */
#define MEASURING_SHARE 300

struct part {
    const char *name;
    uint64_t start;
};

static struct {
    struct part parts[PART_LIMIT];
    size_t count;
    uint64_t boundary; /* where the next part starts */
    bool is_open;      /* the last part has not ended */
    atomic_bool wants_measure;
    atomic_bool is_running;
    _Atomic uint64_t next_measure;
} pause_state;

static void add_part(const char *name, uint64_t start)
{
    if (pause_state.count < PART_LIMIT)
        pause_state.parts[pause_state.count++] = (struct part){name, start};
}

static void start_collection(uint32_t generation)
{
    if (pause_state.is_open)
        pause_state.boundary = sender_now();
    /* A major collection that does not end in this pause goes on beside the program. */
    add_part(generation == NURSERY ? "minor" : "concurrent major start", pause_state.boundary);
    pause_state.is_open = true;
}

static void end_collection(uint32_t generation)
{
    if (!pause_state.is_open)
        add_part("concurrent major finish", pause_state.boundary);
    else if (generation != NURSERY)
        pause_state.parts[pause_state.count - 1].name = "major";
    pause_state.is_open = false;
    pause_state.boundary = sender_now();
}

static void send_pause(struct sender *sender)
{
    uint64_t now = sender_now();
    for (size_t index = 0; index < pause_state.count; index++) {
        const struct part *part = &pause_state.parts[index];
        struct sender_activity activity = {
            .kind = ACTIVITY_GC,
            .name = part->name,
            .start = part->start,
            .duration = (index + 1 < pause_state.count ? part[1].start : now) - part->start,
        };
        sender_activity(sender, &activity, SENDER_HURRIED);
    }
    sender_counter(sender, "heap size", "bytes", mono_gc_get_heap_size());
    /* The used size needs the lock that this thread holds, so the finalizer thread asks for it. */
    if (pause_state.is_running && now >= pause_state.next_measure && sender_is_heard(sender) &&
        !atomic_exchange(&pause_state.wants_measure, true))
        mono_gc_finalize_notify();
}

static void on_event(MonoProfiler *profiler, MonoProfilerGCEvent event, uint32_t generation,
                     mono_bool is_serial)
{
    (void)is_serial;
    if (event == MONO_GC_EVENT_PRE_STOP_WORLD) {
        pause_state.count = 0;
        pause_state.is_open = false;
        pause_state.boundary = sender_now();
        /* Boehm's collector has no generations, and tells of start and end outside the pause. */
        if (mono_gc_max_generation() == NURSERY)
            add_part("major", pause_state.boundary);
    } else if (event == MONO_GC_EVENT_START) {
        start_collection(generation);
    } else if (event == MONO_GC_EVENT_END) {
        end_collection(generation);
    } else if (event == MONO_GC_EVENT_POST_START_WORLD) {
        send_pause(&profiler->sender);
    }
}

static uint64_t cpu_time(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static void measure_heap(struct sender *sender)
{
    uint64_t start = cpu_time();
    sender_counter(sender, "heap used", "bytes", mono_gc_get_used_size());
    uint64_t gap = (cpu_time() - start) * MEASURING_SHARE;
    pause_state.next_measure =
        sender_now() + (gap > LEAST_MEASURING_GAP_NS ? gap : LEAST_MEASURING_GAP_NS);
}

static void on_finalized(MonoProfiler *profiler)
{
    if (pause_state.is_running && atomic_exchange(&pause_state.wants_measure, false))
        measure_heap(&profiler->sender);
}

static void on_initialised(MonoProfiler *profiler)
{
    sender_counter(&profiler->sender, "heap size", "bytes", mono_gc_get_heap_size());
    measure_heap(&profiler->sender);
    pause_state.is_running = true;
}

static void on_shutdown(MonoProfiler *profiler)
{
    if (atomic_exchange(&pause_state.is_running, false) && sender_is_heard(&profiler->sender))
        measure_heap(&profiler->sender);
}

void collections_watch(MonoProfilerHandle handle)
{
    sender_coverage(agent_sender(), ACTIVITY_GC, 0, "Mono's profiler events");
    mono_profiler_set_gc_event_callback(handle, on_event);
    mono_profiler_set_gc_finalized_callback(handle, on_finalized);
    mono_profiler_set_runtime_initialized_callback(handle, on_initialised);
    mono_profiler_set_runtime_shutdown_begin_callback(handle, on_shutdown);
}

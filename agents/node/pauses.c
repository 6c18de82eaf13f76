#include "pauses.h"

#include <dlfcn.h>

#include "deopts.h"
#include "hook.h"
#include "sender_activity.h"

/* The types that --trace-gc tells of. The others are steps of a collection that lies ahead. */
#define PAUSE_TYPES (V8_GC_SCAVENGE | V8_GC_MINOR_MARK_SWEEP | V8_GC_MARK_COMPACT)

static _Atomic int64_t process_used;
static _Atomic int64_t process_size;

static _Thread_local struct {
    v8_get_heap_statistics *get_statistics; /* NULL unless it is watched */
    uint64_t pause_start;
    int64_t used;
    int64_t size;
} own;

static void set_share(const char *counter, _Atomic int64_t *total, int64_t *share, int64_t bytes)
{
    int64_t change = bytes - *share;
    *share = bytes;
    if (change)
        sender_counter(&hook_sender, counter, "bytes", atomic_fetch_add(total, change) + change);
}

static void set_heap(const struct v8_heap_statistics *heap)
{
    set_share("heap used", &process_used, &own.used, (int64_t)heap->used_size);
    set_share("heap size", &process_size, &own.size, (int64_t)heap->total_size);
}

static void measure_heap(const char *isolate)
{
    struct v8_heap_statistics heap = {0};
    own.get_statistics(isolate, &heap);
    set_heap(&heap);
}

static const char *name_of(int type)
{
    if (type == V8_GC_SCAVENGE)
        return "Scavenge";
    return type == V8_GC_MARK_COMPACT ? "Mark-Compact" : "Minor Mark-Sweep";
}

static const char *cause_of(int flags)
{
    if (flags & V8_GC_FORCED)
        return "forced";
    if (flags & V8_GC_FOR_EXTERNAL_MEMORY)
        return "external memory";
    return flags & V8_GC_ALL_GARBAGE ? "low memory" : NULL;
}

static void begin_pause(const char *isolate, int type, int flags)
{
    (void)isolate;
    (void)type;
    (void)flags;
    own.pause_start = sender_now();
}

static void end_pause(const char *isolate, int type, int flags)
{
    uint64_t end = sender_now();
    if (!own.get_statistics || !own.pause_start || !sender_is_heard(&hook_sender))
        return;
    deopts_flush();
    measure_heap(isolate);
    struct sender_activity pause = {.kind = ACTIVITY_GC,
                                    .start = own.pause_start,
                                    .duration = end - own.pause_start,
                                    .bytes = own.used,
                                    .name = name_of(type),
                                    .detail = cause_of(flags)};
    sender_activity(&hook_sender, &pause, SENDER_HURRIED);
    own.pause_start = 0;
}

void pauses_watch(const char *isolate)
{
    v8_add_gc_callback *add_prologue = dlsym(RTLD_DEFAULT, V8_ADD_GC_PROLOGUE);
    v8_add_gc_callback *add_epilogue = dlsym(RTLD_DEFAULT, V8_ADD_GC_EPILOGUE);
    v8_get_heap_statistics *get_statistics = dlsym(RTLD_DEFAULT, V8_GET_HEAP_STATISTICS);
    if (!add_prologue || !add_epilogue || !get_statistics)
        return;
    own.get_statistics = get_statistics;
    add_prologue(isolate, begin_pause, PAUSE_TYPES);
    add_epilogue(isolate, end_pause, PAUSE_TYPES);
    sender_coverage(&hook_sender, ACTIVITY_GC, 0, "every pause since the hook was loaded");
    measure_heap(isolate);
}

void pauses_forget(void)
{
    own.get_statistics = NULL;
    set_heap(&(struct v8_heap_statistics){0});
}

/* A compilation may run a class's constructor, and so hold other compilations. */
#include <errno.h>
#include <mono/metadata/appdomain.h>

#include "first_code.h"
#include "watch.h"

#define DEPTH_LIMIT 32

struct compilation {
    MonoMethod *method;
    uint64_t start;
    uint64_t nested; /* the time of those within it */
};

static _Thread_local struct {
    struct compilation open[DEPTH_LIMIT];
    size_t depth;
    const void *written;    /* the code that was last written for a method */
    MonoJitInfo *announced; /* Mono reports a wrapper's code once more, under the wrapped method */
} this_thread;

void compilations_note_code(MonoMethod *method, const void *start)
{
    first_code_claim(method, start);
    this_thread.written = start;
}

static void on_begin(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    this_thread.announced = NULL;
    /* Mono does not report the end of every attempt. */
    if (this_thread.depth == DEPTH_LIMIT)
        this_thread.depth = 0;
    this_thread.open[this_thread.depth++] = (struct compilation){method, sender_now(), 0};
}

/* Gives its own time, without that of others within it. False if it was not open. */
static bool close_compilation(MonoMethod *method, struct sender_activity *activity)
{
    size_t depth = this_thread.depth;
    while (depth && this_thread.open[depth - 1].method != method)
        depth--;
    if (!depth)
        return false;
    this_thread.depth = --depth;
    const struct compilation *closed = &this_thread.open[depth];
    uint64_t whole = sender_now() - closed->start;
    if (depth)
        this_thread.open[depth - 1].nested += whole;
    activity->start = closed->start + closed->nested;
    activity->duration = whole - closed->nested;
    return true;
}

static void on_failed(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    close_compilation(method, &(struct sender_activity){0});
}

static __attribute__((noinline)) void send_compilation(MonoJitInfo *code,
                                                       struct sender_activity activity)
{
    struct method_description description;
    method_describe(mono_jit_info_get_method(code), &description);
    activity.name = description.name;
    activity.bytes = mono_jit_info_get_code_size(code);
    sender_activity(agent_sender(), &activity, SENDER_HURRIED);
}

static void on_done(MonoProfiler *profiler, MonoMethod *method, MonoJitInfo *code)
{
    struct sender_activity activity = {.kind = ACTIVITY_COMPILE, .detail = "JIT"};
    bool was_open = close_compilation(method, &activity);
    if (!code || !mono_jit_info_get_method(code) || !sender_is_heard(&profiler->sender))
        return;
    int saved_errno = errno;
    bool is_compiled = mono_jit_info_get_code_start(code) == this_thread.written;
    if (code != this_thread.announced)
        code_announce(code, is_compiled);
    this_thread.announced = code;
    if (was_open && is_compiled)
        send_compilation(code, activity);
    errno = saved_errno;
}

void compilations_watch(MonoProfilerHandle handle)
{
    sender_coverage(agent_sender(), ACTIVITY_COMPILE, 0, "Mono's profiler events");
    first_code_watch(handle);
    mono_profiler_set_jit_begin_callback(handle, on_begin);
    mono_profiler_set_jit_failed_callback(handle, on_failed);
    mono_profiler_set_jit_done_callback(handle, on_done);
}

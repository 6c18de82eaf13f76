#include "trace_stack.h"

/* The stack is taken now, while the thread has to wait anyway and holds up no other. */
static void on_contention(MonoProfiler *profiler, MonoObject *lock)
{
    struct tracer *tracer = tracer_of(profiler);
    struct trace_thread *thread = trace_thread_current(tracer);
    if (!thread)
        return;
    thread->wait = (struct sender_activity){.kind = ACTIVITY_MONITOR,
                                            .start = sender_now(),
                                            .name = trace_type_of(tracer, lock->vtable)->name};
    thread->wait.path = trace_stack_path(tracer, thread);
}

/* With the lock or without: a wait that timed out was a wait too. */
static void on_wait_end(MonoProfiler *profiler, MonoObject *lock)
{
    (void)lock;
    struct tracer *tracer = tracer_of(profiler);
    struct trace_thread *thread = trace_thread_current(tracer);
    if (!thread || !thread->wait.start)
        return;
    thread->wait.duration = sender_now() - thread->wait.start;
    sender_activity(tracer->sender, &thread->wait, SENDER_PATIENT);
    thread->wait.start = 0;
}

void trace_monitor_start(struct tracer *tracer)
{
    if (!trace_request_has(&tracer->request, ACTIVITY_MONITOR))
        return;
    sender_coverage(tracer->sender, ACTIVITY_MONITOR, 0, "every wait");
    mono_profiler_set_monitor_contention_callback(tracer->handle, on_contention);
    mono_profiler_set_monitor_acquired_callback(tracer->handle, on_wait_end);
    mono_profiler_set_monitor_failed_callback(tracer->handle, on_wait_end);
}

void trace_monitor_stop(struct tracer *tracer)
{
    mono_profiler_set_monitor_contention_callback(tracer->handle, NULL);
    mono_profiler_set_monitor_acquired_callback(tracer->handle, NULL);
    mono_profiler_set_monitor_failed_callback(tracer->handle, NULL);
}

#include <string.h>

#include "trace_stack.h"

static void on_throw(MonoProfiler *profiler, MonoObject *exception)
{
    struct tracer *tracer = tracer_of(profiler);
    struct trace_thread *thread = trace_thread_current(tracer);
    if (!thread)
        return;
    const char *name = trace_type_of(tracer, exception->vtable)->name;
    /* Naming frames takes more stack than such a thread has left. */
    uint32_t path = strcmp(name, "System.StackOverflowException") == 0
                        ? ACTIVITY_PATH_TRUNCATED
                        : trace_stack_path_of_throw(tracer, thread);
    trace_thread_count(thread, ACTIVITY_THROW, path, name, 1, 0);
}

void trace_throw_start(struct tracer *tracer)
{
    if (!trace_request_has(&tracer->request, ACTIVITY_THROW))
        return;
    sender_coverage(tracer->sender, ACTIVITY_THROW, 0, "every throw");
    mono_profiler_set_exception_throw_callback(tracer->handle, on_throw);
}

void trace_throw_stop(struct tracer *tracer)
{
    mono_profiler_set_exception_throw_callback(tracer->handle, NULL);
}

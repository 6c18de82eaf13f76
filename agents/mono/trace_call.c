/* Exact calls. Mono compiles a report of each entry and exit into the methods that we choose. */
#include <stdlib.h>
#include <string.h>

#include "trace_names.h"
#include "trace_thread.h"

static bool is_chosen(const struct tracer *tracer, const char *name)
{
    if (tracer->has_call_expression)
        return regexec(&tracer->call_expression, name, 0, NULL, 0) == 0;
    return strstr(name, tracer->request.call_pattern) != NULL;
}

static MonoProfilerCallInstrumentationFlags choose(MonoProfiler *profiler, MonoMethod *method)
{
    const struct trace_method *known = trace_method_of(tracer_of(profiler), method);
    if (!known || known->is_wrapper || !is_chosen(tracer_of(profiler), known->function.name))
        return MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags */
    return MONO_PROFILER_CALL_INSTRUMENTATION_ENTER | MONO_PROFILER_CALL_INSTRUMENTATION_LEAVE |
           MONO_PROFILER_CALL_INSTRUMENTATION_TAIL_CALL |
           MONO_PROFILER_CALL_INSTRUMENTATION_EXCEPTION_LEAVE;
}

/* The time since the last entry or exit is the running method's own. */
static void charge(struct trace_thread *thread)
{
    uint64_t now = sender_now();
    if (thread->running)
        tally_add(&thread->running->amount, now - thread->running_since);
    thread->running_since = now;
}

static struct tally *callee_new(struct tracer *tracer, struct trace_thread *thread,
                                MonoMethod *method)
{
    const struct trace_method *known = trace_method_of(tracer, method);
    if (!known)
        return NULL;
    struct tally *caller = thread->running;
    uint32_t path = paths_extend(&tracer->paths, NULL, caller ? caller->path : 0, (uintptr_t)known,
                                 known->function.line);
    struct tally *callee = tally_new(thread, ACTIVITY_CALL, path, NULL);
    if (callee) {
        callee->method = method;
        callee->caller = caller;
    }
    thread->running_since = sender_now(); /* that work was ours */
    return callee;
}

static void on_enter(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    (void)context;
    struct tracer *tracer = tracer_of(profiler);
    struct trace_thread *thread = trace_thread_current(tracer);
    if (!thread)
        return;
    charge(thread);
    uint32_t epoch = atomic_load(&tracer->metadata_epoch);
    if (thread->calls_epoch != epoch)
        pair_map_free(&thread->calls);
    thread->calls_epoch = epoch;
    uint64_t *known = pair_map_at(&thread->calls, (uintptr_t)method, (uintptr_t)thread->running);
    if (known && !*known)
        *known = (uintptr_t)callee_new(tracer, thread, method);
    if (!known || !*known)
        return;
    thread->running = pointer_of(*known);
    atomic_store_explicit(&thread->running->is_running, true, memory_order_relaxed);
}

static void end_running_call(struct trace_thread *thread)
{
    atomic_store_explicit(&thread->running->is_running, false, memory_order_relaxed);
    tally_add(&thread->running->count, 1);
    thread->running = thread->running->caller;
}

/* Ends its callees too, if they were left without a word, as by longjmp. */
static void leave(MonoProfiler *profiler, MonoMethod *method)
{
    struct trace_thread *thread = trace_thread_current(tracer_of(profiler));
    struct tally *call = thread ? thread->running : NULL;
    while (call && call->method != method)
        call = call->caller;
    if (!call)
        return;
    charge(thread);
    while (thread->running != call->caller)
        end_running_call(thread);
}

static void on_leave(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    (void)context;
    leave(profiler, method);
}

/* The target reports its own entry, and so becomes a callee of this method's caller. */
static void on_tail_call(MonoProfiler *profiler, MonoMethod *method, MonoMethod *target)
{
    (void)target;
    leave(profiler, method);
}

/* Mono reports every frame that it unwinds, even one that had not got as far as its entry. */
static void on_unwind(MonoProfiler *profiler, MonoMethod *method, MonoObject *exception)
{
    (void)exception;
    struct trace_thread *thread = trace_thread_current(tracer_of(profiler));
    if (thread && thread->running && thread->running->method == method)
        leave(profiler, method);
}

static bool compile_pattern(struct tracer *tracer)
{
    const char *pattern = tracer->request.call_pattern;
    size_t length = strlen(pattern);
    if (length < 2 || pattern[0] != '/' || pattern[length - 1] != '/')
        return true;
    char *expression = strndup(pattern + 1, length - 2);
    tracer->has_call_expression =
        expression && regcomp(&tracer->call_expression, expression, REG_EXTENDED | REG_NOSUB) == 0;
    free(expression);
    return tracer->has_call_expression;
}

void trace_call_start(struct tracer *tracer)
{
    if (!trace_request_has(&tracer->request, ACTIVITY_CALL))
        return;
    if (!compile_pattern(tracer)) {
        sender_note(tracer->sender, "calls were not traced, since the pattern is malformed",
                    "Put an extended regular expression between the slashes.");
        return;
    }
    sender_coverage(tracer->sender, ACTIVITY_CALL, 0,
                    *tracer->request.call_pattern ? "every call of the matching methods"
                                                  : "every call");
    mono_profiler_set_call_instrumentation_filter_callback(tracer->handle, choose);
    mono_profiler_set_method_enter_callback(tracer->handle, on_enter);
    mono_profiler_set_method_leave_callback(tracer->handle, on_leave);
    mono_profiler_set_method_tail_call_callback(tracer->handle, on_tail_call);
    mono_profiler_set_method_exception_leave_callback(tracer->handle, on_unwind);
}

void trace_call_stop(struct tracer *tracer)
{
    mono_profiler_set_call_instrumentation_filter_callback(tracer->handle, NULL);
    mono_profiler_set_method_enter_callback(tracer->handle, NULL);
    mono_profiler_set_method_leave_callback(tracer->handle, NULL);
    mono_profiler_set_method_tail_call_callback(tracer->handle, NULL);
    mono_profiler_set_method_exception_leave_callback(tracer->handle, NULL);
}

#include "trace.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace_names.h"
#include "trace_thread.h"

#define NANOSECONDS_BETWEEN_SENDS UINT64_C(400000000)
#define NANOSECONDS_BETWEEN_LOOKS_AT_A_WISH UINT64_C(5000000)
#define WISH_BIT(wish) (UINT32_C(1) << (wish))

/* Static, for the sake of the exit handler. All else is handed a pointer. */
static struct tracer the_tracer = {.sending = PTHREAD_MUTEX_INITIALIZER};

static void take_back_callbacks(void)
{
    struct tracer *tracer = &the_tracer;
    trace_alloc_stop(tracer);
    trace_call_stop(tracer);
    trace_throw_stop(tracer);
    trace_monitor_stop(tracer);
    trace_heap_stop(tracer);
    trace_names_stop(tracer);
}

/* Mono frees the handle after its shutdown, which our thread and the exit handler may outlast. */
static void stop(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_back_callbacks);
}

static void send_all(struct tracer *tracer, bool is_last)
{
    pthread_mutex_lock(&tracer->sending);
    if (!tracer->has_ended) {
        trace_threads_send(tracer, is_last);
        trace_heap_send(tracer);
    }
    if (is_last)
        tracer->has_ended = true;
    pthread_mutex_unlock(&tracer->sending);
}

/* Only a thread that Mono knows may collect, so its finalizer thread is woken to do it. */
static void pass_wish_on(struct tracer *tracer, enum wish wish)
{
    pthread_mutex_lock(&tracer->sending);
    tracer->open_wishes |= WISH_BIT(wish);
    if (!tracer->is_shutting_down)
        mono_gc_finalize_notify();
    pthread_mutex_unlock(&tracer->sending);
}

static void on_finalizer_awake(MonoProfiler *profiler)
{
    struct tracer *tracer = tracer_of(profiler);
    uint32_t wishes = atomic_exchange(&tracer->open_wishes, 0);
    if (!wishes)
        return;
    trace_heap_collect(tracer, wishes & WISH_BIT(WISH_HEAP_SHOT) ? "request" : NULL);
    tracer->fulfilled_wishes |= wishes;
}

static void *serve(void *context)
{
    struct tracer *tracer = context;
    const uint32_t all = WISH_BIT(WISH_COLLECT) | WISH_BIT(WISH_HEAP_SHOT) | WISH_BIT(WISH_SUMS);
    uint32_t pending = 0;
    pthread_setname_np(pthread_self(), "jitsight");
    for (;;) {
        enum wish wish;
        enum sender_wait wait = sender_await_wish(
            tracer->sender, all,
            pending ? NANOSECONDS_BETWEEN_LOOKS_AT_A_WISH : NANOSECONDS_BETWEEN_SENDS, &wish);
        if (wait == SENDER_WAIT_ALONE)
            break;
        if (wait == SENDER_WAIT_WISH && wish == WISH_SUMS) {
            tracer->fulfilled_wishes |= WISH_BIT(wish);
        } else if (wait == SENDER_WAIT_WISH) {
            pending |= WISH_BIT(wish);
            pass_wish_on(tracer, wish);
        }
        uint32_t fulfilled = atomic_exchange(&tracer->fulfilled_wishes, 0);
        send_all(tracer, false);
        for (wish = 0; wish < WISH_COUNT; wish++) {
            if (fulfilled & WISH_BIT(wish))
                sender_grant_wish(tracer->sender, wish);
        }
        pending &= ~fulfilled;
    }
    stop();
    return NULL;
}

/* The thread takes none of the program's signals. */
static void on_runtime_ready(MonoProfiler *profiler)
{
    struct tracer *tracer = tracer_of(profiler);
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(&thread, NULL, serve, tracer) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (has_started)
        pthread_detach(thread);
    else
        sender_note(tracer->sender, "the Mono module could start no thread, so it reports at exit",
                    "Raise the limit on threads (ulimit -u).");
}

/* Mono may yet run finalizers, but would collect with nothing left to see. */
static void on_shutdown_begin(MonoProfiler *profiler)
{
    struct tracer *tracer = tracer_of(profiler);
    if (getpid() != tracer->pid)
        return;
    pthread_mutex_lock(&tracer->sending);
    tracer->is_shutting_down = true;
    pthread_mutex_unlock(&tracer->sending);
    if (atomic_exchange(&tracer->shoots_each_major, false))
        trace_heap_collect(tracer, "exit");
}

/* A forked child has a copy of the tallies, and perhaps of a held lock. */
static void finish(struct tracer *tracer)
{
    stop();
    if (getpid() == tracer->pid)
        send_all(tracer, true);
}

static void on_shutdown_end(MonoProfiler *profiler)
{
    finish(tracer_of(profiler));
}

/* After an unhandled exception, Mono exits without shutting down. */
static void on_exit_call(void)
{
    if (!the_tracer.has_ended)
        finish(&the_tracer);
}

void trace_start(void)
{
    struct tracer *tracer = &the_tracer;
    const char *request = getenv(ACTIVITY_VARIABLE);
    /* A copy, since the program may change its environment. */
    tracer->request_text = request ? strdup(request) : NULL;
    tracer->request = trace_request_read(tracer->request_text);
    tracer->sender = agent_sender();
    tracer->pid = getpid();
    if (!trace_threads_start(tracer))
        return;
    tracer->handle = mono_profiler_create((MonoProfiler *)tracer);
    trace_names_start(tracer);
    trace_alloc_start(tracer);
    trace_call_start(tracer);
    trace_throw_start(tracer);
    trace_monitor_start(tracer);
    trace_heap_start(tracer);
    mono_profiler_set_runtime_initialized_callback(tracer->handle, on_runtime_ready);
    mono_profiler_set_gc_finalizing_callback(tracer->handle, on_finalizer_awake);
    mono_profiler_set_runtime_shutdown_begin_callback(tracer->handle, on_shutdown_begin);
    mono_profiler_set_runtime_shutdown_end_callback(tracer->handle, on_shutdown_end);
    (void)atexit(on_exit_call);
}

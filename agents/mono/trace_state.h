/* What the parts of tracing share. There is one tracer, and it lasts as long as the process. */
#pragma once

#include <regex.h>

#include "agent.h"
#include "common/pair_map.h"
#include "common/paths.h"
#include "sender_request.h"
#include "trace_roots.h"

struct tracer {
    MonoProfilerHandle handle;
    struct sender *sender;
    char *request_text;
    struct trace_request request;

    /* Mono reuses addresses. These count the times that it has freed metadata, and code. */
    _Atomic uint32_t metadata_epoch;
    _Atomic uint32_t code_epoch;

    struct pair_table types;
    struct pair_table type_names;
    struct pair_table methods;
    struct pair_table sites;
    struct paths paths;
    struct trace_site *_Atomic *checked_sites;
    struct pair_table native_steps;

    pid_t pid;
    pthread_key_t thread_key;
    struct trace_thread *_Atomic threads;

    regex_t call_expression;
    bool has_call_expression;

    struct root_ranges roots;
    struct heap_shot *open_shot; /* the collecting thread's */
    struct heap_shot *_Atomic taken_shots;
    const char *_Atomic shot_cause; /* if one is wanted of the next full collection */
    bool is_pause_serial;
    _Atomic bool shoots_each_major;

    pthread_mutex_t sending; /* never taken by a thread that is stopping the world */
    bool is_shutting_down;
    _Atomic bool has_ended;
    _Atomic uint32_t open_wishes; /* bits, for the finalizer thread to fulfil */
    _Atomic uint32_t fulfilled_wishes;
};

/* Mono hands each callback the pointer that its handle was made with. */
static inline struct tracer *tracer_of(MonoProfiler *profiler)
{
    return (struct tracer *)profiler;
}

/* The tables hold numbers. */
static inline void *pointer_of(uint64_t number)
{
    return (void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

/* Each starts what the request has of its subject. The stops may come from any thread. */
void trace_alloc_start(struct tracer *tracer);
void trace_alloc_stop(struct tracer *tracer);
void trace_call_start(struct tracer *tracer);
void trace_call_stop(struct tracer *tracer);
void trace_throw_start(struct tracer *tracer);
void trace_throw_stop(struct tracer *tracer);
void trace_monitor_start(struct tracer *tracer);
void trace_monitor_stop(struct tracer *tracer);
void trace_heap_start(struct tracer *tracer);
void trace_heap_stop(struct tracer *tracer);

/* Collects fully, on a thread of Mono's. With a cause, which must last, it takes a shot too. */
void trace_heap_collect(struct tracer *tracer, const char *shot_cause);

/* With `sending` held. */
void trace_heap_send(struct tracer *tracer);

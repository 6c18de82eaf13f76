/*
 * What each of the program's threads keeps. It adds to its own tallies without a lock or a locked
 * instruction, and the sending thread reads them and sends what they have gained.
 */
#pragma once

#include "trace_state.h"

struct tally {
    _Atomic uint64_t count;  /* stored last */
    _Atomic uint64_t amount; /* bytes, or for calls their self time */
    const char *name;
    uint32_t path;
    uint8_t kind;

    /* Of calls, whose tallies are also the thread's stack. A call counts when it ends. */
    _Atomic bool is_running;
    MonoMethod *method;
    struct tally *caller;

    /* The sending thread's. */
    uint64_t sent_count;
    uint64_t sent_amount;
};

struct trace_thread {
    struct trace_thread *next;
    uint32_t tid;
    _Atomic bool has_ended;
    struct tally_block *_Atomic blocks;
    struct pair_map tallies; /* by path and type */
    struct trace_stack *stack;

    uint64_t random;
    int64_t bytes_to_sample;

    struct pair_map calls; /* tallies, by method and caller */
    uint32_t calls_epoch;
    struct tally *running;
    uint64_t running_since;

    struct sender_activity wait; /* for a lock; its start is 0 if there is none */
};

bool trace_threads_start(struct tracer *tracer);

/* The caller's. NULL without memory. */
struct trace_thread *trace_thread_current(struct tracer *tracer);

/* NULL without memory. `name` must last. */
struct tally *tally_new(struct trace_thread *thread, enum activity_kind kind, uint32_t path,
                        const char *name);

/* Adds to the one tally of this kind, path and name. */
void trace_thread_count(struct trace_thread *thread, enum activity_kind kind, uint32_t path,
                        const char *name, uint64_t count, uint64_t bytes);

static inline void tally_add(_Atomic uint64_t *sum, uint64_t more)
{
    atomic_store_explicit(sum, atomic_load_explicit(sum, memory_order_relaxed) + more,
                          memory_order_release);
}

/* With `sending` held. The last time, calls that have not ended count too. */
void trace_threads_send(struct tracer *tracer, bool is_last);

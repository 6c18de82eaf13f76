/* The work of the suspend sampler's thread: at each tick, stop the threads that are running. */
#pragma once

#include "base/buffer.h"
#include "sampler/suspend_family.h"
#include "sampler/suspend_hold.h"

/* Of a thread's own stack, if the user has not chosen. It takes about 0.1 ms. */
#define DEEPEST_STACK_COPY ((uint32_t)1 << 20)

struct tracer {
    struct family family;
    struct holds holds;
    uint32_t stack_size;
    bool stack_size_fixed;
    bool is_privileged; /* a set-user-ID program keeps its rights under us */
    bool has_cut_a_write;
    bool (*drops_unwritten)(pid_t pid, int descriptor);
    VECTOR(struct member_thread *) stirred; /* that may be running, in this tick */
    struct buffer stack;
    struct capture_table *captures;
    struct buffer capture;
    uint64_t tick_at;
    bool is_late;
    uint64_t next_sample_at;
    uint64_t next_tick_at;
    unsigned seed;
};

/* These are all called from one thread. After a failure there is nothing to close. */
struct error *tracer_open(struct tracer *tracer, const struct sampler_options *options,
                          struct suspend_queue *queue, struct capture_table *captures);

/* Brings all news up to date first. */
void tracer_set_sampling(struct tracer *tracer, bool sampling);

/* Makes a tick, and takes its samples. Returns once it holds no thread, or the next tick is due. */
void tracer_tick(struct tracer *tracer);

void tracer_close(struct tracer *tracer);

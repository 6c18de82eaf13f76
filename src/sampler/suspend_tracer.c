#include "sampler/suspend_tracer.h"

#include <errno.h>
#include <linux/capability.h>

#include "base/clock.h"
#include "sampler/suspend_call.h"
#include "sampler/suspend_denial.h"
#include "sampler/suspend_exec.h"
#include "target/memory.h"
#include "target/permissions.h"

/* New processes and mappings are looked for so often, whatever the rate. */
#define BUSY_TICK (2 * MILLISECOND)
#define IDLE_TICK (10 * MILLISECOND)
#define LATENESS (100 * MICROSECOND)
#define CHECK_INTERVAL (4 * MILLISECOND)
/* A thread is looked at on every tick for so long after it has used this much CPU time. */
#define WATCH_TIME (2 * SECOND)
#define WATCH_THRESHOLD (250 * MICROSECOND)
/* All threads are looked at in no more than one part in so many of the time. */
#define SWEEP_THRIFT 30
#define LAZY_SWEEP_INTERVAL (100 * MILLISECOND)
#define CLOCK_PAUSE_A_THREAD (20 * MICROSECOND)
#define REFUSAL_PAUSE SECOND
/* The CPU time within which a child, or a wrapper such as env, usually execs. */
#define YOUTH (3 * MILLISECOND)

static const struct error reason_late = {
    .cause = "the recorder fell behind, and could not stop threads in time",
    .fix = "Lower the rate (-F), or leave the recorder a processor.",
};

static const struct error note_cut_write = {
    .cause = "a sample made a large write to a pipe or socket return early, as Ctrl-Z would",
    .fix = "If the program does not write the rest, allow perf events: 'jitsight doctor' says how.",
};

static const struct error note_lost_rights = {
    .cause = "a sample fell on the start of a set-user-ID program, which so ran without its rights",
    .fix = "Run it again, or allow perf events: 'jitsight doctor' says how.",
};

struct error *tracer_open(struct tracer *tracer, const struct sampler_options *options,
                          struct suspend_queue *queue, struct capture_table *captures)
{
    *tracer = (struct tracer){.stack_size = options->stack_size,
                              .stack_size_fixed = options->stack_size_fixed,
                              .captures = captures,
                              .drops_unwritten = options->drops_unwritten,
                              .is_privileged = permissions_has_capability(CAP_SYS_PTRACE),
                              .seed = (unsigned)clock_now()};
    TRY(holds_open(&tracer->holds));
    if (family_init(&tracer->family, options, queue))
        return NULL;
    tracer_close(tracer);
    return error_new("process %d has ended", options->pid);
}

static void note(struct tracer *tracer, const struct error *reason)
{
    suspend_queue_add(tracer->family.queue, &(struct news){.kind = NEWS_NOTE, .reason = reason});
}

static void take_refusal(struct tracer *tracer, struct member_thread *thread, int number)
{
    struct task_state state;
    /* A thread that is ending refuses too. */
    if (number == ESRCH || number == EAGAIN ||
        !family_read_state(&tracer->family, thread, &state) || state.sight == PROGRAM_NONE ||
        suspend_refusal_has_passed(thread->probe.pid, thread->probe.tid))
        return;
    if (!thread->process->refused_until) {
        struct error *error = suspend_explain_refusal(thread->probe.pid, thread->probe.tid, number);
        note(tracer, error_with_context(error, "%s", thread->name));
        error_free(error);
    }
    thread->process->refused_until = tracer->tick_at + REFUSAL_PAUSE;
}

/* Held at the start of an exec, a process gains no rights by it; nor can it ask for a debugger. */
static bool may_soon_exec(const struct tracer *tracer, struct member_thread *thread)
{
    const struct member *process = thread->process;
    struct task_status status;
    return process->cpu_time - process->program_start < YOUTH &&
           (process->only_forked ||
            (!tracer->is_privileged && probe_status(&thread->probe, &status) &&
             status.may_gain_rights));
}

static void ask_to_stop(struct tracer *tracer, struct member_thread *thread)
{
    const struct member *process = thread->process;
    if (!process->is_announced || tracer->tick_at < process->refused_until ||
        !ledger_wants_stop(&thread->ledger, &thread->times, tracer->family.interval) ||
        may_soon_exec(tracer, thread))
        return;
    thread->sighting = (struct sighting){
        .tick_at = tracer->tick_at, .is_late = tracer->is_late, .at_tick = thread->times};
    int number = holds_ask(&tracer->holds, process->pid, thread->probe.tid, tracer->next_tick_at);
    if (number)
        take_refusal(tracer, thread, number);
}

static bool is_crowded(const struct member_thread *thread)
{
    return thread->times.waiting > thread->times.running / 4;
}

static void look_at_thread(struct tracer *tracer, struct member_thread *thread)
{
    struct family *family = &tracer->family;
    struct task_times before = thread->times;
    if (!family_read_times(family, thread))
        return;
    /* One that is runnable but has not moved is waiting for a CPU, and a stop would cost it its
     * turn. */
    if (thread->times.turns == before.turns && thread->times.running == before.running &&
        (!thread->was_runnable || is_crowded(thread)))
        return;
    if (thread->times.running - thread->running_at_wake >= WATCH_THRESHOLD) {
        thread->running_at_wake = thread->times.running;
        thread->watched_until = tracer->tick_at + WATCH_TIME;
    }
    vector_push(&tracer->stirred, thread);
    thread->was_runnable = true;
    if (tracer->tick_at >= thread->process->checked_at + CHECK_INTERVAL)
        family_check(family, thread, NULL);
}

/* This comes last in a tick, so that no thread waits in its stop while we read /proc. */
static void stop_running_threads(struct tracer *tracer, bool samples)
{
    struct family *family = &tracer->family;
    vector_each (entry, &tracer->stirred) {
        struct member_thread *thread = *entry;
        struct task_state state;
        if (map_get(&tracer->holds.by_tid, thread->probe.tid) ||
            !family_read_state(family, thread, &state))
            continue;
        thread->was_runnable = state.runnable;
        if (samples && state.runnable)
            ask_to_stop(tracer, thread);
    }
    tracer->stirred.count = 0;
}

/* The process's clock shows whether any of the threads that we do not watch has run. */
static bool needs_sweep(const struct tracer *tracer, const struct member *process)
{
    uint64_t since = tracer->tick_at - process->swept_at;
    if (process->cpu_time <= process->explained_time || since < process->sweep_cost * SWEEP_THRIFT)
        return false;
    return process->cpu_time - process->explained_time >= WATCH_THRESHOLD ||
           since >= LAZY_SWEEP_INTERVAL;
}

static bool is_watched(const struct tracer *tracer, const struct member_thread *thread)
{
    return thread->was_runnable || tracer->tick_at < thread->watched_until;
}

/* The kernel adds up all threads for it. False if the process is gone. */
static bool read_clock(const struct tracer *tracer, struct member *process)
{
    if (tracer->tick_at < process->clock_read_at + process->threads.count * CLOCK_PAUSE_A_THREAD)
        return true;
    struct timespec time;
    if (clock_gettime(process->cpu_clock, &time) != 0)
        return false;
    process->cpu_time = (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
    process->clock_read_at = tracer->tick_at;
    return true;
}

/* True if any of its threads is watched. */
static bool look_at_process(struct tracer *tracer, struct member *process, bool at_all)
{
    at_all |= !read_clock(tracer, process);
    bool watches = false;
    vector_each (thread, &process->threads) {
        if (is_watched(tracer, *thread)) {
            watches = true;
            look_at_thread(tracer, *thread);
        }
    }
    if (!at_all && !needs_sweep(tracer, process))
        return watches;
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    vector_each (thread, &process->threads) {
        if (!is_watched(tracer, *thread))
            look_at_thread(tracer, *thread);
    }
    process->sweep_cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    process->swept_at = tracer->tick_at;
    process->explained_time = MAX(process->explained_time, process->cpu_time);
    return true;
}

static bool look(struct tracer *tracer, bool samples, bool at_all)
{
    struct family *family = &tracer->family;
    family_grow(family, at_all);
    bool watches = false;
    vector_each (member, &family->members)
        watches |= look_at_process(tracer, *member, at_all);
    stop_running_threads(tracer, samples);
    family_prune(family);
    suspend_queue_reach(family->queue, tracer->tick_at);
    return watches;
}

static struct raw_sample copy_sample(struct tracer *tracer, const struct member *process,
                                     const struct held_thread *held)
{
    uint64_t stack_pointer = held->stop.registers.value[X86_SP];
    uint64_t depth =
        tracer->stack_size_fixed ? 0 : suspend_maps_stack_depth(&process->maps, stack_pointer);
    size_t size = depth ? MIN(depth, DEEPEST_STACK_COPY) : tracer->stack_size;
    uint8_t *stack = buffer_room(&tracer->stack, size);
    struct memory memory = memory_of_process(held->tid);
    struct still_thread still = {.pid = process->pid,
                                 .tid = held->tid,
                                 .registers = &held->stop.registers,
                                 .stack = stack,
                                 .stack_size = memory.read(&memory, stack_pointer, stack, size),
                                 .memory = &memory};
    pid_t parent = process->only_forked ? process->forked_from : 0;
    return (struct raw_sample){
        .word_size = held->stop.word_size,
        .registers = held->stop.registers,
        .stack = stack,
        .stack_size = still.stack_size,
        .capture = capture_table_read(tracer->captures, parent, &still, &tracer->capture),
    };
}

static void pay(struct tracer *tracer, struct member_thread *thread, struct news *news,
                struct payment payment)
{
    struct family *family = &tracer->family;
    if (!family->is_sampling || !family_check(family, thread, &news->sample))
        return;
    thread->ledger.paid += (payment.samples + payment.missed) * family->interval;
    news->sample.repeats = payment.samples - 1;
    if (!suspend_queue_add(family->queue, news))
        payment.missed += payment.samples;
    if (payment.missed)
        suspend_queue_add(
            family->queue,
            &(struct news){.kind = NEWS_LOST, .count = payment.missed, .reason = &reason_late});
}

static void release(struct tracer *tracer, const struct held_thread *held)
{
    if (!call_was_cut_short(&held->stop, held->tid)) {
        holds_release(&tracer->holds, held);
        return;
    }
    if (tracer->drops_unwritten &&
        tracer->drops_unwritten(held->tid, (int)held->stop.arguments[0]) &&
        holds_finish_write(&tracer->holds, held))
        return;
    holds_release(&tracer->holds, held);
    if (!tracer->has_cut_a_write)
        note(tracer, &note_cut_write);
    tracer->has_cut_a_write = true;
}

static void restore_rights(struct tracer *tracer, struct member_thread *thread,
                           const struct held_thread *held)
{
    if (!exec_repeat(&held->stop, held->tid))
        note(tracer, &note_lost_rights);
    else if (thread)
        thread->process->refused_until = clock_now() + REFUSAL_PAUSE;
    holds_release(&tracer->holds, held);
}

/* Whatever can wait until the thread runs again does so. */
static void take_sample(struct tracer *tracer, const struct held_thread *held)
{
    struct member_thread *thread = map_get_pointer(&tracer->family.threads, held->tid);
    uint64_t stopped_at = clock_now();
    if (!tracer->is_privileged && exec_has_lost_rights(&held->stop, held->tid)) {
        restore_rights(tracer, thread, held);
        return;
    }
    if (!thread || !family_read_times(&tracer->family, thread)) {
        release(tracer, held);
        return;
    }
    const struct thread_stop *stop = &held->stop;
    struct sighting sighting = thread->sighting;
    sighting.stopped_at = stopped_at;
    sighting.at_stop = thread->times;
    sighting.in_wait = call_is_wait(stop);
    sighting.asleep = call_was_asleep(stop);
    struct payment payment = ledger_judge(&thread->ledger, &sighting, tracer->family.interval);
    struct news news = {
        .kind = NEWS_SAMPLE, .time = stopped_at, .pid = thread->probe.pid, .tid = held->tid};
    if (payment.samples)
        news.sample = copy_sample(tracer, thread->process, held);
    thread->ledger.times = thread->times;
    thread->ledger.released_at = clock_now();
    release(tracer, held);

    uint64_t queued = sighting.at_stop.waiting - sighting.at_tick.waiting;
    uint64_t since_asked = thread->ledger.released_at - held->asked_at;
    news.sample.held =
        MAX(since_asked - MIN(since_asked, queued), thread->ledger.released_at - stopped_at);
    if (payment.samples)
        pay(tracer, thread, &news, payment);
}

/* Ticks vary about the interval, so that they cannot keep step with the program. */
static void plan_sample(struct tracer *tracer)
{
    uint64_t interval = tracer->family.interval;
    double share = (double)rand_r(&tracer->seed) / RAND_MAX;
    uint64_t step = interval - interval / 4 + (uint64_t)(share * (double)interval / 2);
    uint64_t next = tracer->next_sample_at + step;
    tracer->next_sample_at = next > tracer->tick_at + interval / 2 ? next : tracer->tick_at + step;
}

void tracer_tick(struct tracer *tracer)
{
    tracer->tick_at = clock_now();
    tracer->is_late = tracer->tick_at > tracer->next_tick_at + LATENESS;
    bool samples = tracer->tick_at >= tracer->next_sample_at;
    if (samples)
        plan_sample(tracer);
    samples &= tracer->family.is_sampling;
    tracer->next_tick_at = tracer->tick_at + BUSY_TICK;
    if (tracer->family.is_sampling)
        tracer->next_tick_at = MIN(tracer->next_tick_at, tracer->next_sample_at);
    if (!look(tracer, samples, false))
        tracer->next_tick_at = tracer->tick_at + IDLE_TICK;
    for (struct held_thread held; holds_wait(&tracer->holds, tracer->next_tick_at, &held);)
        take_sample(tracer, &held);
}

void tracer_set_sampling(struct tracer *tracer, bool sampling)
{
    holds_leave(&tracer->holds);
    tracer->tick_at = clock_now();
    look(tracer, false, true);
    map_each (entry, &tracer->family.threads)
        family_write_off(&tracer->family, entry->pointer);
    tracer->family.is_sampling = sampling;
}

void tracer_close(struct tracer *tracer)
{
    holds_close(&tracer->holds);
    family_free(&tracer->family);
    buffer_free(&tracer->stack);
    buffer_free(&tracer->capture);
    vector_free(&tracer->stirred);
}

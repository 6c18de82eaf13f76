#include "trace_thread.h"

#include <stdlib.h>
#include <unistd.h>

#define TALLIES_A_BLOCK 128

struct tally_block {
    struct tally_block *next;
    _Atomic uint32_t count;
    struct tally tallies[TALLIES_A_BLOCK];
};

/* If Mono reports more of this thread afterwards, it gets a new state, and this runs again. */
static void on_thread_end(void *state)
{
    struct trace_thread *thread = state;
    pair_map_free(&thread->tallies);
    pair_map_free(&thread->calls);
    free(thread->stack);
    atomic_store(&thread->has_ended, true);
}

bool trace_threads_start(struct tracer *tracer)
{
    return pthread_key_create(&tracer->thread_key, on_thread_end) == 0;
}

static void enlist(struct tracer *tracer, struct trace_thread *thread)
{
    thread->next = atomic_load(&tracer->threads);
    while (!atomic_compare_exchange_weak(&tracer->threads, &thread->next, thread))
        continue;
}

struct trace_thread *trace_thread_current(struct tracer *tracer)
{
    struct trace_thread *thread = pthread_getspecific(tracer->thread_key);
    if (thread)
        return thread;
    thread = calloc(1, sizeof *thread);
    if (!thread || pthread_setspecific(tracer->thread_key, thread) != 0) {
        free(thread);
        return NULL;
    }
    thread->tid = gettid();
    enlist(tracer, thread);
    return thread;
}

struct tally *tally_new(struct trace_thread *thread, enum activity_kind kind, uint32_t path,
                        const char *name)
{
    struct tally_block *block = atomic_load(&thread->blocks);
    if (!block || block->count == TALLIES_A_BLOCK) {
        struct tally_block *full = block;
        block = calloc(1, sizeof *block);
        if (!block)
            return NULL;
        block->next = full;
        atomic_store(&thread->blocks, block);
    }
    struct tally *tally = &block->tallies[block->count];
    tally->kind = kind;
    tally->path = path;
    tally->name = name;
    block->count++;
    return tally;
}

void trace_thread_count(struct trace_thread *thread, enum activity_kind kind, uint32_t path,
                        const char *name, uint64_t count, uint64_t bytes)
{
    uint64_t *known = pair_map_at(&thread->tallies, (uintptr_t)name, (uint64_t)kind << 32 | path);
    if (known && !*known)
        *known = (uintptr_t)tally_new(thread, kind, path, name);
    struct tally *tally = known ? pointer_of(*known) : NULL;
    if (!tally)
        return;
    tally_add(&tally->amount, bytes);
    tally_add(&tally->count, count);
}

static void send_tally(struct sender *sender, uint32_t tid, struct tally *tally, bool is_last)
{
    uint64_t count = atomic_load(&tally->count);
    if (is_last && atomic_load(&tally->is_running))
        count++;
    if (count == tally->sent_count)
        return;
    uint64_t amount = atomic_load(&tally->amount);
    struct sender_activity activity = {.kind = tally->kind,
                                       .start = sender_now(),
                                       .count = count - tally->sent_count,
                                       .name = tally->name,
                                       .tid = tid,
                                       .path = tally->path};
    *(tally->kind == ACTIVITY_CALL ? &activity.duration : &activity.bytes) =
        amount - tally->sent_amount;
    /* Self time is spread over the past, and must not reach into the future. */
    activity.start -= activity.duration;
    if (sender_activity(sender, &activity, SENDER_PATIENT)) {
        tally->sent_count = count;
        tally->sent_amount = amount;
    }
}

static void send_thread(struct sender *sender, struct trace_thread *thread, bool is_last)
{
    for (struct tally_block *block = atomic_load(&thread->blocks); block; block = block->next) {
        for (uint32_t i = 0, count = block->count; i < count; i++)
            send_tally(sender, thread->tid, &block->tallies[i], is_last);
    }
}

static void thread_free(struct trace_thread *thread)
{
    for (struct tally_block *block = thread->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(thread);
}

void trace_threads_send(struct tracer *tracer, bool is_last)
{
    /* New threads push themselves meanwhile, so take the list, and put back those that live. */
    struct trace_thread *next = atomic_exchange(&tracer->threads, NULL);
    while (next) {
        struct trace_thread *thread = next;
        next = thread->next;
        bool has_ended = atomic_load(&thread->has_ended);
        send_thread(tracer->sender, thread, is_last || has_ended);
        if (has_ended)
            thread_free(thread);
        else
            enlist(tracer, thread);
    }
}

/* Threads, which are known by a pthread_t that later ones reuse, and their calls. */
#include "import/mlpd/log.h"

/* How many returns may be missing before the one that comes. */
#define UNWIND_LIMIT 256
#define DEPTH_FIX "Give Mono's profiler a larger calldepth."

void mlpd_threads_note(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct history_entry entry = {.key = event->pointer, .time = event->time};
    if (event->kind == MLPD_THREAD_NAME)
        entry.value = interner_add_text(&log->texts, event->name);
    history_add(event->kind == MLPD_THREAD_NAME ? &log->threads.names : &log->threads.ends, entry);
}

/* The log has no thread ids of the kernel, so we number the threads. */
static void add_thread(struct mlpd_log *log)
{
    struct mlpd_threads *threads = &log->threads;
    const struct history_entry *named =
        history_find(&threads->names, threads->recent.pointer, threads->recent.until).before;
    const char *name =
        named && named->time > threads->recent.from ? interner_text(&log->texts, named->value) : "";
    uint32_t id = builder_thread(log->builder, log->header.pid, threads->recent.number,
                                 *name ? name : "[unnamed]");
    vector_push(&threads->all, (struct mlpd_thread){.id = id});
}

struct mlpd_thread *mlpd_thread_at(struct mlpd_log *log, uint64_t pointer, uint64_t time)
{
    struct mlpd_threads *threads = &log->threads;
    if (!threads->recent.number || pointer != threads->recent.pointer ||
        time <= threads->recent.from || time > threads->recent.until) {
        struct history_place ends = history_find(&threads->ends, pointer, mlpd_elapsed(1, time));
        uint64_t life[] = {pointer, ends.earlier};
        threads->recent.pointer = pointer;
        threads->recent.from = ends.before ? ends.before->time : 0;
        threads->recent.until = ends.after ? ends.after->time : UINT64_MAX;
        threads->recent.number = interner_add(&threads->lives, life, sizeof life, NULL);
        if (threads->recent.number > threads->all.count)
            add_thread(log);
    }
    return &threads->all.items[threads->recent.number - 1];
}

/* It is the first to get a name. */
bool mlpd_main_thread_ends(const struct mlpd_log *log)
{
    const struct history_entry *first = NULL;
    vector_each (name, &log->threads.names.entries)
        first = first && first->time <= name->time ? first : name;
    return first && history_next_time(&log->threads.ends, first->key, first->time) != UINT64_MAX;
}

static void spend_time(struct mlpd_thread *thread, uint64_t time)
{
    if (thread->calls.count)
        vector_last(&thread->calls).self_time += mlpd_elapsed(thread->last_time, time);
    thread->last_time = time;
}

/* A wrapper has its caller's stack, and so gives it its time. */
static void end_calls(struct mlpd_log *log, struct mlpd_thread *thread, size_t remaining)
{
    while (thread->calls.count > remaining) {
        struct mlpd_call call = thread->calls.items[--thread->calls.count];
        struct mlpd_site site = {ACTIVITY_CALL, thread->id, .stack.id = call.stack};
        if (call.stack)
            mlpd_tally_add(
                log, site,
                (struct mlpd_amount){thread->last_time, !call.is_wrapper, call.self_time, 0});
    }
}

static uint32_t calling_stack(const struct mlpd_thread *thread)
{
    return thread->calls.count ? vector_last(&thread->calls).stack : 0;
}

static void enter(struct mlpd_log *log, struct mlpd_thread *thread, const struct mlpd_event *event)
{
    uint32_t caller = calling_stack(thread);
    uint32_t stack = mlpd_stack_push(log, caller, event->pointer, event);
    if (thread->calls.count == log->header.depth_limit)
        builder_problem(log->builder, PROBLEM_NOTE,
                        "calls reach the log's calldepth, and it leaves out deeper ones",
                        DEPTH_FIX);
    vector_push(&thread->calls, (struct mlpd_call){event->pointer, 0, stack, stack == caller});
}

void mlpd_calls_take(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_thread *thread = mlpd_thread_at(log, event->thread, event->time);
    spend_time(thread, event->time);
    if (event->kind == MLPD_ENTER) {
        enter(log, thread, event);
        return;
    }
    size_t count = thread->calls.count;
    for (size_t depth = count; depth && count - depth < UNWIND_LIMIT; depth--) {
        if (thread->calls.items[depth - 1].method == event->pointer) {
            end_calls(log, thread, depth - 1);
            return;
        }
    }
}

void mlpd_calls_finish(struct mlpd_log *log)
{
    vector_each (thread, &log->threads.all)
        end_calls(log, thread, 0);
}

struct mlpd_site mlpd_site_of(struct mlpd_log *log, enum activity_kind kind,
                              const struct mlpd_event *event)
{
    const struct mlpd_thread *thread = mlpd_thread_at(log, event->thread, event->time);
    struct mlpd_site site = {kind, thread->id, .stack.id = calling_stack(thread)};
    if (event->has_backtrace)
        site.stack = mlpd_backtrace(log, event);
    else if (thread->calls.count > log->header.depth_limit)
        site.stack.id =
            builder_stack(log->builder, site.stack.id,
                          mlpd_unknown_frame(log, "[unknown: past calldepth]",
                                             "the log lacks the deepest calls", DEPTH_FIX));
    return site;
}

void mlpd_threads_free(struct mlpd_threads *threads)
{
    vector_each (thread, &threads->all) {
        vector_free(&thread->calls);
        vector_free(&thread->pause.collections);
    }
    vector_free(&threads->all);
    history_free(&threads->ends);
    history_free(&threads->names);
    interner_free(&threads->lives);
}

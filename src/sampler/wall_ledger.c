#include "sampler/wall_ledger.h"

/* With more threads than this, none keeps its files open: descriptors are limited. */
#define MOST_THREADS_WITH_FILES 128

struct wall_thread *wall_ledger_add(struct wall_ledger *ledger, pid_t pid, pid_t tid)
{
    struct wall_thread *thread = allocate_zeroed(1, sizeof *thread);
    thread->probe = probe_of(pid, tid);
    map_put_pointer(&ledger->threads, tid, thread);
    return thread;
}

static void retire_thread(struct wall_ledger *ledger, struct wall_thread *thread)
{
    probe_close(&thread->probe);
    wall_ledger_retire(ledger, &thread->wait);
    wall_ledger_retire(ledger, &thread->unchecked);
    wall_ledger_retire(ledger, &thread->last_wait);
    for (size_t i = 0; i < WAIT_CLASSES; i++)
        wall_ledger_retire(ledger, &thread->donors[i]);
    vector_push(&ledger->retired, thread);
}

void wall_ledger_remove(struct wall_ledger *ledger, struct wall_thread *thread)
{
    map_remove(&ledger->threads, thread->probe.tid);
    retire_thread(ledger, thread);
}

enum wall_finding wall_ledger_read(struct wall_ledger *ledger, struct wall_thread *thread,
                                   struct wall_snapshot **snapshot)
{
    enum wall_finding finding = wall_snapshot_take(&thread->probe, &thread->history,
                                                   ledger->stack_size, &ledger->spare, snapshot);
    if (finding == WALL_FOUND_BLOCKED && ledger->captures)
        wall_snapshot_capture(&thread->probe, ledger->captures, &ledger->spare, snapshot);
    thread->is_denied = finding == WALL_FOUND_DENIED;
    wall_ledger_limit_files(ledger, thread);
    return finding;
}

void wall_ledger_limit_files(const struct wall_ledger *ledger, struct wall_thread *thread)
{
    if (ledger->threads.count > MOST_THREADS_WITH_FILES)
        probe_close(&thread->probe);
}

void wall_ledger_retire(struct wall_ledger *ledger, struct wall_snapshot **snapshot)
{
    if (*snapshot)
        vector_push(&ledger->retired, *snapshot);
    *snapshot = NULL;
}

static void enqueue(struct wall_ledger *ledger, const struct wall_thread *thread,
                    const struct raw_sample *sample)
{
    vector_push(&ledger->queue, (struct news){NEWS_SAMPLE, ledger->time, thread->probe.pid,
                                              thread->probe.tid, .sample = *sample});
}

static struct raw_sample sample_of_snapshot(struct wall_snapshot *snapshot)
{
    return (struct raw_sample){
        .word_size = snapshot->word_size,
        .registers = snapshot->registers,
        .stack = snapshot->stack,
        .stack_size = snapshot->stack_size,
        .capture = snapshot->capture,
        .memo = &snapshot->memo,
    };
}

void wall_ledger_accept(struct wall_ledger *ledger, struct wall_thread *thread,
                        struct wall_snapshot *snapshot)
{
    wall_ledger_retire(ledger, &thread->wait);
    thread->wait = snapshot;
    struct raw_sample sample = sample_of_snapshot(snapshot);
    sample.state = THREAD_BLOCKED;
    sample.is_preview = true;
    sample.read_time = snapshot->end_time;
    enqueue(ledger, thread, &sample);
}

static void book(struct wall_ledger *ledger, const struct wall_thread *thread, struct wall_run run,
                 struct raw_sample *sample)
{
    sample->state = run.state;
    sample->first_time = run.first_time;
    sample->repeats = run.count - 1;
    if (run.count)
        enqueue(ledger, thread, sample);
}

void wall_ledger_book_wait(struct wall_ledger *ledger, struct wall_thread *thread,
                           struct wall_run run, struct wall_snapshot *snapshot, bool is_borrowed)
{
    struct raw_sample sample = {.origin = thread->is_denied ? STACK_DENIED : STACK_MISSED};
    if (snapshot) {
        sample = sample_of_snapshot(snapshot);
        sample.origin = is_borrowed ? STACK_BORROWED : STACK_OWN;
        sample.call = run.state == THREAD_BLOCKED ? snapshot->call : NULL;
        sample.is_unchanged = true;
    }
    book(ledger, thread, run, &sample);
}

void wall_ledger_book_active(struct wall_ledger *ledger, struct wall_thread *thread,
                             struct wall_run run)
{
    /* Time without a stack is lent on too, or the rare samples outside the kernel would swell. */
    bool borrows = run.state == THREAD_RUNNABLE;
    struct raw_sample sample = {.origin = borrows ? STACK_BORROWED : STACK_MISSED,
                                .is_unchanged = borrows,
                                .memo = &thread->running};
    book(ledger, thread, run, &sample);
}

struct wall_run wall_ledger_draw(const struct wall_ledger *ledger, int64_t *owed, int64_t most,
                                 uint64_t time, enum thread_state state)
{
    int64_t drawn = MIN(*owed, most);
    uint64_t count = drawn > 0 ? (uint64_t)drawn / ledger->period : 0;
    *owed -= (int64_t)(count * ledger->period);
    uint64_t last_time = time - (uint64_t)MAX(*owed, 0) % ledger->period;
    return (struct wall_run){last_time + ledger->period - count * ledger->period, count, state};
}

static void free_retired(struct wall_ledger *ledger)
{
    vector_each (block, &ledger->retired)
        free(*block);
    ledger->retired.count = 0;
}

bool wall_ledger_next(struct wall_ledger *ledger, struct news *news)
{
    if (ledger->handed < ledger->queue.count) {
        *news = ledger->queue.items[ledger->handed++];
        return true;
    }
    ledger->handed = ledger->queue.count = 0;
    free_retired(ledger);
    return false;
}

void wall_ledger_free(struct wall_ledger *ledger)
{
    map_each (entry, &ledger->threads)
        retire_thread(ledger, entry->pointer);
    free_retired(ledger);
    map_free(&ledger->threads);
    vector_free(&ledger->queue);
    vector_free(&ledger->retired);
    vector_free(&ledger->unread);
    buffer_free(&ledger->spare);
}

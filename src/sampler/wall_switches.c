#include "sampler/wall_switches.h"

#define SHORTEST_CLASS (32 * MICROSECOND)
#define DONOR_LIFE SECOND

/* A wait may borrow from any shorter one, as it may be long only for want of a processor. */
#define LONGER_CLASSES 2

/*
 * A thread that wakes another is often pre-empted by it at once. If it then blocks so soon after it
 * runs again, it was already on its way into the wait for the answer.
 */
#define WAY_INTO_WAIT (20 * MICROSECOND)
#define SWITCH_TIME (10 * MICROSECOND)

/* The kernel's timers for a thread each keep a part of a period to themselves. */
#define OWED_PERIODS 2

static size_t class_of(uint64_t length)
{
    size_t rank = 0;
    while (rank + 1 < WAIT_CLASSES && length > SHORTEST_CLASS << rank)
        rank++;
    return rank;
}

static struct wall_snapshot *find_donor(const struct wall_thread *thread, uint64_t time)
{
    size_t rank = class_of(time - thread->active_time);
    for (size_t distance = 0; distance < WAIT_CLASSES; distance++) {
        if (distance <= rank && thread->donors[rank - distance])
            return thread->donors[rank - distance];
        if (distance <= LONGER_CLASSES && rank + distance < WAIT_CLASSES &&
            thread->donors[rank + distance])
            return thread->donors[rank + distance];
    }
    return NULL;
}

static void drop_old_donors(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time)
{
    for (size_t i = 0; i < WAIT_CLASSES; i++) {
        if (thread->donors[i] && thread->donors[i]->end_time + DONOR_LIFE < time)
            wall_ledger_retire(ledger, &thread->donors[i]);
    }
}

static void list_unread(struct wall_ledger *ledger, struct wall_thread *thread)
{
    if (!thread->is_listed)
        vector_push(&ledger->unread, thread->probe.tid);
    thread->is_listed = true;
}

/* The thread is known not to have been switched up to `time`. */
static void check_snapshot(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time)
{
    if (!thread->unchecked || thread->unchecked->end_time >= time)
        return;
    if (thread->state == THREAD_BLOCKED) {
        wall_ledger_accept(ledger, thread, thread->unchecked);
        thread->unchecked = NULL;
        thread->is_state_known = true;
    }
    wall_ledger_retire(ledger, &thread->unchecked);
}

static void owe_running(struct wall_ledger *ledger, struct wall_thread *thread, int64_t time)
{
    thread->running_owed += time;
    ledger->running_owed += time;
}

/*
 * Running time that got no sample. Threads that take turns on a processor may hand their timer on,
 * and so one may get another's sample: only what is missing from the sum of all is really missing.
 */
static void book_unsampled(struct wall_ledger *ledger, struct wall_thread *thread, bool is_last)
{
    int64_t period = (int64_t)ledger->period;
    int64_t kept = is_last ? 0 : (OWED_PERIODS - 1) * period;
    int64_t own = is_last ? thread->running_owed + period - 1 : thread->running_owed - kept;
    struct wall_run run = wall_ledger_draw(ledger, &own, ledger->running_owed - kept,
                                           thread->settled, THREAD_RUNNING);
    owe_running(ledger, thread, -(int64_t)run.count * period);
    wall_ledger_book_active(ledger, thread, run);
}

static struct wall_run draw_runnable(const struct wall_ledger *ledger, struct wall_thread *thread,
                                     uint64_t length, uint64_t end)
{
    thread->runnable_owed += (int64_t)length;
    return wall_ledger_draw(ledger, &thread->runnable_owed, INT64_MAX, end, THREAD_RUNNABLE);
}

/*
 * Few of the waits that are shorter than a period get a sample. Those that were read are first in
 * line, but only for the time of their own class, since a longer wait is more likely to be read.
 */
static struct wall_run draw_blocked(const struct wall_ledger *ledger, struct wall_thread *thread,
                                    uint64_t end)
{
    int64_t period = (int64_t)ledger->period;
    uint64_t length = end - thread->active_time;
    bool is_short = length < ledger->period;
    int64_t *owed = is_short ? &thread->short_owed[class_of(length)] : &thread->blocked_owed;
    *owed += (int64_t)(end - thread->settled);
    if (is_short && thread->wait && *owed > 0) {
        *owed -= period;
        return (struct wall_run){end, 1, THREAD_BLOCKED};
    }
    return wall_ledger_draw(ledger, owed, *owed - (is_short ? period : 0), end, THREAD_BLOCKED);
}

/* A thread that has been woken keeps the stack of its wait until it runs. */
static void book_wait(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time)
{
    uint64_t woken =
        thread->woken_time ? MAX(MIN(thread->woken_time, time), thread->settled) : time;
    struct wall_snapshot *snapshot = thread->wait ? thread->wait : find_donor(thread, time);
    wall_ledger_book_wait(ledger, thread, draw_blocked(ledger, thread, woken), snapshot,
                          !thread->wait);
    wall_ledger_book_wait(ledger, thread, draw_runnable(ledger, thread, time - woken, time),
                          snapshot, !thread->wait);
    wall_ledger_book_wait(ledger, thread,
                          draw_runnable(ledger, thread, thread->delayed_for, thread->settled),
                          snapshot, true);
    thread->delayed_for = 0;
}

static void book_until(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time)
{
    if (time <= thread->settled)
        return;
    if (thread->state == THREAD_RUNNING)
        owe_running(ledger, thread, (int64_t)(time - thread->settled));
    else if (thread->state == THREAD_RUNNABLE)
        wall_ledger_book_active(ledger, thread,
                                draw_runnable(ledger, thread, time - thread->settled, time));
    else
        book_wait(ledger, thread, time);
    thread->settled = time;
}

/* Where a pre-empted thread was shows only in what it does next. */
static void book_preemption(struct wall_ledger *ledger, struct wall_thread *thread, bool by_wait)
{
    if (by_wait)
        thread->delayed_for += thread->preempted_for;
    else
        wall_ledger_book_active(
            ledger, thread, draw_runnable(ledger, thread, thread->preempted_for, thread->settled));
    thread->preempted_for = 0;
}

static void enter(struct wall_ledger *ledger, struct wall_thread *thread, enum thread_state state,
                  uint64_t time)
{
    if (thread->wait) {
        struct wall_snapshot **donor = &thread->donors[class_of(time - thread->active_time)];
        wall_ledger_retire(ledger, donor);
        *donor = thread->wait;
        thread->wait = NULL;
    }
    thread->state = state;
    thread->woken_time = 0;
    thread->active_time = time;
    if (state == THREAD_BLOCKED)
        list_unread(ledger, thread);
    if (state == THREAD_RUNNABLE) {
        thread->made_way = false;
        ledger->last_preempted = thread->probe.tid;
    }
}

static void begin(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time,
                  const enum thread_state *start)
{
    wall_ledger_retire(ledger, &thread->wait);
    wall_ledger_retire(ledger, &thread->unchecked);
    thread->settled = time;
    /* Any part of a period, so that brief threads get their share on average. */
    thread->blocked_owed = thread->runnable_owed = (int64_t)(time % ledger->period);
    thread->preempted_for = thread->delayed_for = 0;
    thread->is_state_known = start != NULL;
    enter(ledger, thread, start ? *start : THREAD_BLOCKED, time);
}

static void note_handover(struct wall_ledger *ledger, uint64_t time)
{
    struct wall_thread *other = map_get_pointer(&ledger->threads, ledger->last_preempted);
    if (other && other->state == THREAD_RUNNABLE && time < other->active_time + SWITCH_TIME)
        other->made_way = true;
}

static void take(struct wall_ledger *ledger, struct wall_thread *thread, const struct news *news)
{
    uint64_t time = MAX(news->time, thread->settled);
    enum thread_state next = news->kind == NEWS_SWITCH ? news->state : THREAD_RUNNING;
    bool arrives = news->kind == NEWS_SWITCH && next == THREAD_RUNNING;
    /* What the thread did before is a guess at the start, and after a loss. This corrects it. */
    if (!arrives)
        thread->state = THREAD_RUNNING;
    else if (thread->state == THREAD_RUNNING)
        thread->state = THREAD_RUNNABLE;
    check_snapshot(ledger, thread, time);
    if (thread->unchecked && thread->unchecked->start_time <= time)
        wall_ledger_retire(ledger, &thread->unchecked);
    book_preemption(ledger, thread,
                    thread->made_way && next == THREAD_BLOCKED &&
                        time < thread->active_time + WAY_INTO_WAIT);
    if (arrives && thread->state == THREAD_BLOCKED)
        note_handover(ledger, time);
    if (thread->state == THREAD_RUNNABLE) {
        thread->preempted_for = time - thread->settled;
        thread->settled = time;
    }
    book_until(ledger, thread, time);
    if (news->kind == NEWS_SAMPLE)
        owe_running(ledger, thread, -(int64_t)ledger->period);
    if (!arrives)
        book_unsampled(ledger, thread, false);
    thread->is_state_known = true;
    enter(ledger, thread, next, time);
}

static void settle(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time,
                   bool is_last)
{
    check_snapshot(ledger, thread, ledger->time);
    book_preemption(ledger, thread, false);
    /* A wait that is about to be read is better booked afterwards. */
    bool is_due = is_last || thread->settled + WALL_SETTLE_INTERVAL < time;
    if (is_due || !thread->is_listed)
        book_until(ledger, thread, time);
    book_unsampled(ledger, thread, is_last);
    drop_old_donors(ledger, thread, time);
}

/* The switch records do not tell of a wake-up, but a thread that is found active has had one. */
static void note_activity(struct wall_thread *thread)
{
    if (thread->is_state_known)
        thread->woken_time = clock_now();
    else
        thread->state = THREAD_RUNNING;
}

/* True if the thread is to stay on the list. */
static bool look_at(struct wall_ledger *ledger, struct wall_thread *thread, bool may_read)
{
    check_snapshot(ledger, thread, ledger->time);
    if (thread->state != THREAD_BLOCKED || thread->wait)
        return false;
    if (thread->unchecked || !may_read)
        return true;
    enum wall_finding finding = wall_ledger_read(ledger, thread, &thread->unchecked);
    if (finding == WALL_FOUND_ACTIVE)
        note_activity(thread);
    return finding == WALL_FOUND_BLOCKED;
}

static void look(struct wall_ledger *ledger, uint64_t deadline)
{
    size_t kept = 0;
    bool may_read = true;
    vector_each (tid, &ledger->unread) {
        struct wall_thread *thread = map_get_pointer(&ledger->threads, *tid);
        if (!thread)
            continue;
        thread->is_listed = look_at(ledger, thread, may_read);
        if (thread->is_listed)
            ledger->unread.items[kept++] = *tid;
        may_read = may_read && clock_now() < deadline;
    }
    ledger->unread.count = kept;
}

const struct wall_method wall_switches = {begin, take, settle, look};

#include "sampler/wall_polls.h"

#include <unistd.h>

/* A thread is left alone for this part of the time that it has been idle. */
#define IDLE_TO_PAUSE 8
#define IDLE_POLLS_IN_PERIOD 4

/* The totals of an active thread lag, and what they lack looks like blocked time. */
#define TOTALS_LAG (30 * MILLISECOND)

struct error *wall_polls_check(void)
{
    CLEANUP(probe_close) struct probe probe = probe_of(getpid(), gettid());
    struct task_times schedule;
    if (probe_times(&probe, &schedule) && schedule.turns)
        return NULL;
    return error_with_fix(error_new("cannot sample 'wall' without perf events: this kernel has no "
                                    "scheduler statistics in /proc (CONFIG_SCHED_INFO)"),
                          "Use --event cpu, or allow perf events.");
}

static bool read_schedule(struct wall_ledger *ledger, struct wall_thread *thread,
                          struct task_times *schedule)
{
    bool is_read = probe_times(&thread->probe, schedule);
    wall_ledger_limit_files(ledger, thread);
    return is_read;
}

static bool has_run(const struct task_times *before, const struct task_times *after)
{
    return before->turns != after->turns || before->running != after->running;
}

static struct wall_run draw_blocked(const struct wall_ledger *ledger, struct wall_thread *thread,
                                    int64_t most)
{
    return wall_ledger_draw(ledger, &thread->blocked_owed, most, thread->settled, THREAD_BLOCKED);
}

/* Books the wait up to the last poll that found the thread in it. */
static void book_proven(struct wall_ledger *ledger, struct wall_thread *thread)
{
    wall_ledger_book_wait(ledger, thread, draw_blocked(ledger, thread, INT64_MAX), thread->wait,
                          false);
}

/* Blocked time from between two polls, when the thread may have been in any wait. */
static void book_estimate(struct wall_ledger *ledger, struct wall_thread *thread, int64_t most,
                          struct wall_snapshot *snapshot)
{
    wall_ledger_book_wait(ledger, thread, draw_blocked(ledger, thread, most), snapshot, true);
}

/*
 * The totals do not say whether a thread was runnable after a wait, or because it was pre-empted.
 * This gives the share of the first, as far as both this poll and the one before bear it out.
 */
static double judge_turns(struct wall_ledger *ledger, struct wall_thread *thread)
{
    struct task_status status;
    bool is_read = probe_status(&thread->probe, &status);
    wall_ledger_limit_files(ledger, thread);
    if (!is_read)
        return 0;
    struct task_departures now = status.departures;
    uint64_t blocked = now.blocked - thread->departures.blocked;
    uint64_t all = blocked + now.preempted - thread->departures.preempted;
    uint64_t stops = MIN(blocked, thread->stops);
    double earlier = thread->woken_share;
    if (all)
        thread->woken_share = (double)(blocked - stops) / (double)all;
    thread->departures = now;
    thread->stops -= stops;
    return MIN(earlier, thread->woken_share);
}

static void book_runnable(struct wall_ledger *ledger, struct wall_thread *thread, int64_t runnable,
                          double woken_share)
{
    int64_t woken = (int64_t)((double)runnable * woken_share);
    thread->woken_owed += woken;
    thread->runnable_owed += runnable - woken;
    uint64_t time = thread->settled;
    wall_ledger_book_wait(
        ledger, thread,
        wall_ledger_draw(ledger, &thread->woken_owed, INT64_MAX, time, THREAD_RUNNABLE),
        thread->last_wait, true);
    wall_ledger_book_active(
        ledger, thread,
        wall_ledger_draw(ledger, &thread->runnable_owed, INT64_MAX, time, THREAD_RUNNABLE));
}

/* Returns the time that it was runnable. */
static int64_t count_time(struct wall_thread *thread, const struct task_times *schedule,
                          uint64_t time)
{
    int64_t running = (int64_t)(schedule->running - thread->schedule.running);
    int64_t runnable = (int64_t)(schedule->waiting - thread->schedule.waiting);
    thread->blocked_owed += (int64_t)(time - thread->settled) - running - runnable;
    thread->schedule = *schedule;
    thread->settled = time;
    return runnable;
}

/* NULL unless the thread was blocked throughout. */
static struct wall_snapshot *read_wait(struct wall_ledger *ledger, struct wall_thread *thread,
                                       bool has_moved)
{
    struct wall_snapshot *snapshot = NULL;
    struct task_times after;
    if (wall_ledger_read(ledger, thread, &snapshot) != WALL_FOUND_BLOCKED)
        return NULL;
    /* A brief stop outside any call is most likely the sampler's own doing. */
    if ((!snapshot->is_in_call && has_moved) || !read_schedule(ledger, thread, &after) ||
        has_run(&thread->schedule, &after))
        wall_ledger_retire(ledger, &snapshot);
    return snapshot;
}

static void leave_wait(struct wall_ledger *ledger, struct wall_thread *thread)
{
    wall_ledger_retire(ledger, &thread->last_wait);
    thread->last_wait = thread->wait;
    thread->wait = NULL;
}

static void poll_thread(struct wall_ledger *ledger, struct wall_thread *thread)
{
    struct task_times schedule;
    if (!read_schedule(ledger, thread, &schedule))
        return;
    uint64_t now = clock_now();
    bool has_moved = has_run(&thread->schedule, &schedule);
    bool has_left = has_moved && thread->wait;
    if (has_left) {
        book_proven(ledger, thread);
        leave_wait(ledger, thread);
    }
    double woken_share = has_moved ? judge_turns(ledger, thread) : 0;
    if (has_left)
        woken_share = 1 / (double)MAX(schedule.turns - thread->schedule.turns, 1);
    book_runnable(ledger, thread, count_time(thread, &schedule, now),
                  thread->last_wait ? woken_share : 0);
    if (has_moved)
        thread->active_time = ledger->last_busy_time = now;
    if (thread->wait)
        return;
    struct wall_snapshot *snapshot = read_wait(ledger, thread, has_moved);
    if (has_left)
        book_estimate(ledger, thread, snapshot ? thread->blocked_owed / 2 : INT64_MAX,
                      thread->last_wait);
    if (snapshot) {
        wall_ledger_accept(ledger, thread, snapshot);
        book_estimate(ledger, thread, thread->blocked_owed - (int64_t)ledger->period, snapshot);
    } else if (has_moved || thread->is_denied) {
        int64_t unsure = (int64_t)(TOTALS_LAG + (now - MIN(now, thread->poll_time)));
        book_estimate(ledger, thread, thread->blocked_owed - unsure, thread->last_wait);
    }
}

static void begin(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time,
                  const enum thread_state *start)
{
    leave_wait(ledger, thread);
    thread->blocked_owed = thread->runnable_owed = 0;
    thread->schedule = (struct task_times){0};
    /* The totals of a new thread start at nothing. */
    if (!start || *start != THREAD_RUNNABLE) {
        read_schedule(ledger, thread, &thread->schedule);
        time = clock_now();
    }
    thread->settled = thread->active_time = thread->poll_time = time;
}

static void take(struct wall_ledger *ledger, struct wall_thread *thread, const struct news *news)
{
    thread->poll_time = MIN(thread->poll_time, ledger->time);
    thread->stops++;
    /* The time for which the sampler held the thread is no wait of the program's. */
    thread->blocked_owed -= (int64_t)news->sample.held;
}

static void settle(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time,
                   bool is_last)
{
    if (is_last)
        poll_thread(ledger, thread);
    if (!thread->wait)
        return;
    book_proven(ledger, thread);
    /* A thread that has gone cannot be asked, but it has most likely waited until its end. */
    if (is_last && time > thread->settled) {
        thread->blocked_owed += (int64_t)(time - thread->settled);
        thread->settled = time;
        book_estimate(ledger, thread, INT64_MAX, thread->wait);
    }
}

static void look(struct wall_ledger *ledger, uint64_t deadline)
{
    uint64_t longest_pause =
        MIN(ledger->period * ledger->threads.count / IDLE_POLLS_IN_PERIOD, WALL_SETTLE_INTERVAL);
    uint64_t now = clock_now();
    map_each (entry, &ledger->threads) {
        struct wall_thread *thread = entry->pointer;
        /* Past the deadline, only those that have been passed over for long. */
        if (thread->poll_time + (now < deadline ? 0 : TOTALS_LAG) > now)
            continue;
        poll_thread(ledger, thread);
        now = clock_now();
        thread->poll_time = now + MIN((now - thread->active_time) / IDLE_TO_PAUSE, longest_pause);
    }
}

const struct wall_method wall_polls = {begin, take, settle, look};

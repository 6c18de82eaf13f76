#include "sampler/suspend_hold.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "sampler/suspend_call.h"
#include "sampler/task_probe.h"
#include "target/task_rights.h"

#define CALL_STOP (SIGTRAP | 0x80)
#define EVENT_SHIFT 8
#define NEVER UINT64_MAX
#define LEAVING_PATIENCE (500 * MILLISECOND)
/* A call that ends by itself so soon after its time is left to do so. */
#define TOLERATED_DELAY (200 * MICROSECOND)
#define REAPING_PAUSE_MICROSECONDS 100

enum hold_phase {
    HOLD_ASKED,
    HOLD_BEFORE_CALL,
    HOLD_IN_CALL,
    HOLD_AFTER_CALL, /* which failed with EINTR */
};

struct hold {
    pid_t pid;
    pid_t tid;
    enum hold_phase phase;
    uint64_t asked_at;
    struct call_timeout timeout;
    uint64_t call_ends_at;
    uint64_t recall_at;
    bool is_recalled;
    bool finishes_write;
    struct write_return write_return;
};

struct error *holds_open(struct holds *holds)
{
    *holds = (struct holds){0};
    TRY(suspend_alarm_open(&holds->alarm));
    if (suspend_waker_open(&holds->waker))
        return NULL;
    struct error *error = error_from_errno(errno, "cannot make a timer");
    suspend_alarm_close(&holds->alarm);
    return error_with_fix(error, TIMER_LIMIT_FIX);
}

/*
 * An attach waits for any exec in that process, and an exec waits for us to reap the threads that
 * it has ended. So while we hold any, the attach must be able to give up.
 */
static int seize(struct suspend_alarm *alarm, pid_t tid)
{
    if (sigsetjmp(alarm->escape, 0)) {
        alarm->escapes = false;
        return EAGAIN;
    }
    alarm->escapes = true;
    long result = ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD);
    alarm->escapes = false;
    return result ? errno : 0;
}

int holds_ask(struct holds *holds, pid_t pid, pid_t tid, uint64_t deadline)
{
    if (holds->by_tid.count)
        suspend_alarm_set(&holds->alarm, deadline);
    suspend_waker_expect(&holds->waker, clock_now());
    int number = seize(&holds->alarm, tid);
    /* The alarm may have come just after the attach. */
    if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 && number)
        return number;
    struct hold *hold = allocate(sizeof *hold);
    *hold = (struct hold){.pid = pid, .tid = tid, .asked_at = clock_now(), .recall_at = NEVER};
    map_put_pointer(&holds->by_tid, tid, hold);
    return 0;
}

static void forget(struct holds *holds, pid_t tid)
{
    free(map_get_pointer(&holds->by_tid, tid));
    map_remove(&holds->by_tid, tid);
}

/* A thread that has been killed meanwhile is still ours to reap. */
static void detach(struct holds *holds, pid_t tid, int signal)
{
    if (ptrace(PTRACE_DETACH, tid, NULL, (long)signal) == 0)
        forget(holds, tid);
}

static void escort(struct hold *hold, enum hold_phase phase, int signal)
{
    hold->phase = phase;
    hold->is_recalled = false;
    ptrace(PTRACE_SYSCALL, hold->tid, NULL, (long)signal);
}

static bool is_caught(const struct hold *hold, int signal)
{
    if (!signal)
        return false;
    CLEANUP(probe_close) struct probe probe = probe_of(hold->pid, hold->tid);
    struct task_status status;
    return !probe_status(&probe, &status) || status.caught_signals >> (signal - 1) & 1;
}

/* The thread is where the kernel takes signals, the only place where it restarts calls. */
static void restart_call(struct holds *holds, struct hold *hold, int signal)
{
    uint64_t now = clock_now();
    if (now >= hold->call_ends_at) {
        thread_stop_set_result(hold->tid, hold->timeout.result);
        detach(holds, hold->tid, signal);
        return;
    }
    thread_stop_set_result(hold->tid, RESTART_UNLESS_HANDLED);
    if (hold->call_ends_at == NEVER || holds->leaving || is_caught(hold, signal)) {
        detach(holds, hold->tid, signal);
        return;
    }
    bool is_on_time = now + hold->timeout.length <= hold->call_ends_at + TOLERATED_DELAY;
    hold->recall_at = hold->call_ends_at + (is_on_time ? 2 * TOLERATED_DELAY : 0);
    escort(hold, HOLD_BEFORE_CALL, signal);
}

void holds_release(struct holds *holds, const struct held_thread *held)
{
    struct hold *hold = map_get_pointer(&holds->by_tid, held->tid);
    hold->call_ends_at = NEVER;
    if (call_was_broken(&held->stop)) {
        if (call_find_timeout(&held->stop, hold->pid, hold->tid, &hold->timeout))
            hold->call_ends_at = held->asked_at + hold->timeout.length;
        restart_call(holds, hold, held->signal);
    } else if (!held->signal && call_can_be_redone(&held->stop, hold->tid)) {
        /* The escort keeps the next sample from cutting it short again. */
        thread_stop_set_result(hold->tid, RESTART_ALWAYS);
        escort(hold, HOLD_BEFORE_CALL, 0);
    } else {
        detach(holds, hold->tid, held->signal);
    }
}

bool holds_finish_write(struct holds *holds, const struct held_thread *held)
{
    struct hold *hold = map_get_pointer(&holds->by_tid, held->tid);
    if (held->signal || !thread_stop_skip_written(hold->tid, &hold->write_return))
        return false;
    hold->finishes_write = true;
    thread_stop_set_result(hold->tid, RESTART_ALWAYS);
    escort(hold, HOLD_BEFORE_CALL, 0);
    return true;
}

/* A signal ends the write with what has been written, as it would without us. */
static void take_write_stop(struct holds *holds, struct hold *hold, const struct held_thread *held)
{
    bool is_call_stop = held->signal == CALL_STOP;
    if (is_call_stop && hold->phase == HOLD_BEFORE_CALL) {
        escort(hold, HOLD_IN_CALL, 0);
        return;
    }
    thread_stop_return_from_write(hold->tid, &hold->write_return,
                                  is_call_stop ? MAX(held->stop.result, 0) : 0);
    detach(holds, hold->tid, is_call_stop ? 0 : held->signal);
}

static void take_call_stop(struct holds *holds, struct hold *hold, const struct thread_stop *stop)
{
    if (hold->phase == HOLD_BEFORE_CALL && !holds->leaving) {
        escort(hold, HOLD_IN_CALL, 0);
    } else if (hold->phase == HOLD_IN_CALL && call_was_broken(stop)) {
        ptrace(PTRACE_INTERRUPT, hold->tid, NULL, NULL);
        escort(hold, HOLD_AFTER_CALL, 0);
    } else {
        detach(holds, hold->tid, 0);
    }
}

static void take_escorted_stop(struct holds *holds, struct hold *hold,
                               const struct held_thread *held)
{
    if (call_was_broken(&held->stop) || held->stop.result == RESTART_UNLESS_HANDLED)
        restart_call(holds, hold, held->signal);
    else
        detach(holds, hold->tid, held->signal);
}

/* Job control breaks such a call without us too. */
static void take_group_stop(struct holds *holds, struct hold *hold, const struct thread_stop *stop)
{
    if (hold->phase == HOLD_BEFORE_CALL && stop->result == RESTART_UNLESS_HANDLED)
        thread_stop_set_result(hold->tid, -EINTR);
    detach(holds, hold->tid, 0);
}

/* True if it is a stop that was asked for. */
static bool take_stop(struct holds *holds, const siginfo_t *event, struct held_thread *held)
{
    bool is_trap = event->si_status >> EVENT_SHIFT == PTRACE_EVENT_STOP;
    int signal = event->si_status & ((1 << EVENT_SHIFT) - 1);
    struct hold *hold = map_get_pointer(&holds->by_tid, event->si_pid);
    *held = (struct held_thread){.tid = event->si_pid, .signal = is_trap ? 0 : signal};
    if (!hold || !thread_stop_read(held->tid, &held->stop)) {
        /* An exec gives a thread the id of its process. */
        detach(holds, held->tid, held->signal);
        return false;
    }
    held->asked_at = hold->asked_at;
    if (hold->finishes_write)
        take_write_stop(holds, hold, held);
    else if (is_trap && signal != SIGTRAP)
        take_group_stop(holds, hold, &held->stop);
    else if (signal == CALL_STOP)
        take_call_stop(holds, hold, &held->stop);
    else if (hold->phase != HOLD_ASKED)
        take_escorted_stop(holds, hold, held);
    else
        return true;
    return false;
}

/* Reaping hands a process on to its parent. Our own children's status belongs to the launcher. */
static void take_end(struct holds *holds, pid_t tid)
{
    struct task_rights task;
    siginfo_t event;
    if (task_rights_read(tid, &task) && task.pid == tid && task.parent == getpid())
        usleep(REAPING_PAUSE_MICROSECONDS);
    else
        waitid(P_PID, tid, &event, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
    forget(holds, tid);
}

/* Returns when the next is due. */
static uint64_t recall_overdue(struct holds *holds, uint64_t now)
{
    uint64_t next = NEVER;
    map_each (entry, &holds->by_tid) {
        struct hold *hold = entry->pointer;
        if (hold->phase != HOLD_IN_CALL || hold->is_recalled)
            continue;
        if (now >= hold->recall_at || (holds->leaving && hold->recall_at != NEVER)) {
            ptrace(PTRACE_INTERRUPT, hold->tid, NULL, NULL);
            hold->is_recalled = true;
        } else {
            next = MIN(next, hold->recall_at);
        }
    }
    return next;
}

static void forget_all(struct holds *holds)
{
    map_each (entry, &holds->by_tid)
        free(entry->pointer);
    map_free(&holds->by_tid);
}

bool holds_wait(struct holds *holds, uint64_t deadline, struct held_thread *held)
{
    while (holds->by_tid.count) {
        uint64_t now = clock_now();
        suspend_waker_expect(&holds->waker, MAX(now, deadline));
        uint64_t recall = recall_overdue(holds, now);
        bool is_late = now >= deadline;
        if (!is_late)
            suspend_alarm_set(&holds->alarm, MIN(deadline, recall));
        siginfo_t event = {0};
        int flags = WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD | (is_late ? WNOHANG : 0);
        if (waitid(P_ALL, 0, &event, flags) != 0 && errno != EINTR)
            forget_all(holds);
        else if (event.si_pid && event.si_code != CLD_TRAPPED)
            take_end(holds, event.si_pid);
        else if (event.si_pid && take_stop(holds, &event, held))
            return true;
        if (is_late && event.si_code != CLD_TRAPPED && holds->by_tid.count)
            return false;
    }
    suspend_alarm_set(&holds->alarm, 0);
    suspend_waker_clear(&holds->waker);
    return false;
}

void holds_leave(struct holds *holds)
{
    holds->leaving = true;
    uint64_t deadline = clock_now() + LEAVING_PATIENCE;
    for (struct held_thread held; holds_wait(holds, deadline, &held);)
        holds_release(holds, &held);
    holds->leaving = false;
}

void holds_close(struct holds *holds)
{
    holds_leave(holds);
    forget_all(holds);
    suspend_alarm_close(&holds->alarm);
    suspend_waker_close(&holds->waker);
}

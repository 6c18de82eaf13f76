/*
 * Stops threads with ptrace, and lets them go as they were. All calls come from one thread.
 *
 * A stop makes a few calls, such as epoll_wait, fail with EINTR. We have the kernel restart such a
 * call, which starts its timeout afresh, and escort it: we stay attached until it returns, and end
 * it ourselves when its first timeout is up. No argument is changed, so if we are killed the call
 * only waits longer. For the same reason a stop is looked at but never collected, which leaves
 * its signal with the kernel.
 */
#pragma once

#include "base/map.h"
#include "sampler/suspend_alarm.h"
#include "sampler/suspend_stop.h"
#include "sampler/suspend_waker.h"

struct holds {
    struct map by_tid;
    struct suspend_alarm alarm;
    struct suspend_waker waker;
    bool leaving; /* every escort ends as soon as it can */
};

/* A thread that has stopped as asked. It stays so until `holds_release`. */
struct held_thread {
    pid_t tid;
    int signal; /* that it was about to take, or 0 */
    uint64_t asked_at;
    struct thread_stop stop;
};

struct error *holds_open(struct holds *holds);

/* Asks a thread to stop. 0 or an errno, which is EAGAIN if it could not be asked by `deadline`. */
int holds_ask(struct holds *holds, pid_t pid, pid_t tid, uint64_t deadline);

/* Looks after the escorted calls until a thread stops as asked. False if none has by `deadline`. */
bool holds_wait(struct holds *holds, uint64_t deadline, struct held_thread *held);

/*
 * A caught call's timeout counts from `asked_at`. The thread was running a moment before that, and
 * any guess at an earlier start could end the call too soon.
 */
void holds_release(struct holds *holds, const struct held_thread *held);

/*
 * Instead of `holds_release`, unless it returns false: escorts a write that was cut short to its
 * end. This changes arguments. If we are killed meanwhile, all is written but the result is too
 * small, so it is only for a program that ignores the result.
 */
bool holds_finish_write(struct holds *holds, const struct held_thread *held);

/* Lets every thread go, but for any that does not stop soon: those go when this thread ends. */
void holds_leave(struct holds *holds);

void holds_close(struct holds *holds);

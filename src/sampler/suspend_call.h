/* What a stop has done to a system call, and what would undo that. */
#pragma once

#include "sampler/suspend_stop.h"

/* Results that never reach a program: the kernel makes the call again. */
#define RESTART_ALWAYS (-513)
#define RESTART_UNLESS_HANDLED (-514) /* after a signal's handler it gives EINTR instead */

struct call_timeout {
    uint64_t length;
    int64_t result; /* of the call, when the time is up */
};

/* It is about to fail with EINTR, and has done nothing yet. */
bool call_was_broken(const struct thread_stop *stop);

/* It was asleep, or about to be, whether or not the kernel will restart it. */
bool call_was_asleep(const struct thread_stop *stop);

/* It has no other purpose than to wait. */
bool call_is_wait(const struct thread_stop *stop);

/* False if it has none, or none that we can learn. */
bool call_find_timeout(const struct thread_stop *stop, pid_t pid, pid_t tid,
                       struct call_timeout *timeout);

/* It read less than it would have from a source, such as /dev/zero, that loses nothing by it. */
bool call_can_be_redone(const struct thread_stop *stop, pid_t tid);

/* It wrote only a part to a pipe or socket that blocks, which cannot be undone. */
bool call_was_cut_short(const struct thread_stop *stop, pid_t tid);

/* Gives a time limit to two calls that have none: waitid, and ptrace's attach. */
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"

/* The recorder ignores this one, and never passes it on. */
#define ALARM_SIGNAL SIGXFSZ

#define TIMER_LIMIT_FIX "Raise the limit on pending signals (ulimit -i)."

struct suspend_alarm {
    timer_t timer;
    uint64_t time; /* 0 if it is not set */
    sigjmp_buf escape;
    volatile sig_atomic_t escapes; /* the alarm jumps to `escape`, for a call that would restart */
};

/* For the calling thread. The alarm must not move afterwards. */
struct error *suspend_alarm_open(struct suspend_alarm *alarm);

/* Interrupts the thread's calls at `time` and every millisecond after it; 0 for never. */
void suspend_alarm_set(struct suspend_alarm *alarm, uint64_t time);

void suspend_alarm_close(struct suspend_alarm *alarm);

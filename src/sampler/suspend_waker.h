/*
 * SIGSTOP cannot be put off, and a thread of the program that we hold would wait for as long as we
 * are stopped. So while we hold any, a timer stands ready to send us SIGCONT. We do not stop again
 * afterwards: we cannot tell a stop from a long wait for a processor.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct suspend_waker {
    timer_t timer;
    uint64_t time; /* 0 if it is not set */
};

/* For the calling thread, which must block SIGCONT. False with errno set. */
bool suspend_waker_open(struct suspend_waker *waker);

/* We are continued unless this or `suspend_waker_clear` is called soon after `time`. */
void suspend_waker_expect(struct suspend_waker *waker, uint64_t time);

void suspend_waker_clear(struct suspend_waker *waker);
void suspend_waker_close(struct suspend_waker *waker);

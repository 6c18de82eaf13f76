#include "sampler/suspend_waker.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

#define PATIENCE (100 * MILLISECOND)

bool suspend_waker_open(struct suspend_waker *waker)
{
    /* A signal for one thread continues them all, and is not one that the recorder passes on. */
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGCONT};
    event._sigev_un._tid = gettid();
    *waker = (struct suspend_waker){0};
    return timer_create(CLOCK_MONOTONIC, &event, &waker->timer) == 0;
}

static void set_time(struct suspend_waker *waker, uint64_t time)
{
    waker->time = time;
    struct itimerspec setting = {.it_value = {(time_t)(time / SECOND), (long)(time % SECOND)}};
    timer_settime(waker->timer, TIMER_ABSTIME, &setting, NULL);
}

void suspend_waker_expect(struct suspend_waker *waker, uint64_t time)
{
    if (waker->time < time + PATIENCE)
        set_time(waker, time + 2 * PATIENCE);
}

void suspend_waker_clear(struct suspend_waker *waker)
{
    if (waker->time)
        set_time(waker, 0);
}

void suspend_waker_close(struct suspend_waker *waker)
{
    timer_delete(waker->timer);
}

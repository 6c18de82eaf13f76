#include "sampler/suspend_alarm.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

static void ring(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    struct suspend_alarm *alarm = info->si_value.sival_ptr;
    if (info->si_code == SI_TIMER && alarm->escapes)
        siglongjmp(alarm->escape, 1);
}

struct error *suspend_alarm_open(struct suspend_alarm *alarm)
{
    struct sigaction action = {.sa_sigaction = ring, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(ALARM_SIGNAL, &action, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = ALARM_SIGNAL,
                             .sigev_value.sival_ptr = alarm};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &alarm->timer) != 0)
        return error_with_fix(error_from_errno(errno, "cannot make a timer"), TIMER_LIMIT_FIX);
    return NULL;
}

void suspend_alarm_set(struct suspend_alarm *alarm, uint64_t time)
{
    if (time == alarm->time)
        return;
    alarm->time = time;
    struct itimerspec setting = {.it_value = {(time_t)(time / SECOND), (long)(time % SECOND)},
                                 .it_interval.tv_nsec = MILLISECOND};
    timer_settime(alarm->timer, TIMER_ABSTIME, &setting, NULL);
}

void suspend_alarm_close(struct suspend_alarm *alarm)
{
    timer_delete(alarm->timer);
}

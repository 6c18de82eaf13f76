#include "record/wall_problems.h"

static const struct problem problem_unsampled = {
    PROBLEM_TRUNCATED,
    "the thread ran but gave no stack: it was in the kernel, or lived for less than an interval",
    "Stacks in the kernel need CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less.",
};

static const struct problem problem_not_yet_run = {
    PROBLEM_TRUNCATED,
    "the thread waited for a processor, and had no earlier sample to say where",
    "None is needed unless this is a large share; then raise the rate (-F).",
};

static const struct problem problem_wait_missed = {
    PROBLEM_TRUNCATED,
    "a wait ended before its stack could be read",
    "Leave the recorder an idle processor. It also misses waits while it first reads a large "
    "binary.",
};

static const struct problem problem_wait_denied = {
    PROBLEM_TRUNCATED,
    "the thread was blocked, and we may not read the process's memory",
    "`jitsight doctor -p PID` names the setting that denies it.",
};

static const struct problem problem_wait_borrowed = {
    PROBLEM_ESTIMATED,
    "a wait ended before its stack could be read, so it has that of a similar wait of its thread",
    "Leave the recorder an idle processor to need this less often.",
};

static const struct problem problem_runnable_borrowed = {
    PROBLEM_ESTIMATED,
    "the thread waited for a processor, and has the stack of its last sample",
    "None: the kernel shows no stack of a runnable thread.",
};

const struct problem *wall_problem_missing(const struct raw_sample *sample)
{
    if (sample->origin == STACK_DENIED)
        return &problem_wait_denied;
    if (sample->state == THREAD_RUNNING)
        return &problem_unsampled;
    return sample->state == THREAD_RUNNABLE ? &problem_not_yet_run : &problem_wait_missed;
}

const struct problem *wall_problem_borrowed(const struct raw_sample *sample)
{
    return sample->state == THREAD_BLOCKED ? &problem_wait_borrowed : &problem_runnable_borrowed;
}

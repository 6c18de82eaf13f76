/*
 * How many samples a thread is owed: one for each interval of its CPU time. Pure arithmetic.
 *
 * A thread that is found running at a tick gets one sample, which is fair to all of its code. Only
 * when that has strayed from its CPU time by more than a few samples does it get none, or several.
 * (Settling to the last sample would charge what a thread does in bursts to what it does next.)
 */
#pragma once

#include "sampler/task_probe.h"

struct ledger {
    uint64_t paid;           /* the CPU time that samples stand for so far */
    struct task_times times; /* at the last stop */
    uint64_t released_at;
};

/* A thread as it was seen at a tick, and then at the stop that followed. */
struct sighting {
    uint64_t tick_at;
    uint64_t stopped_at;
    struct task_times at_tick;
    struct task_times at_stop;
    bool is_late; /* the tick */
    bool in_wait; /* a call that does nothing else */
    bool asleep;  /* in that call */
};

struct payment {
    uint64_t samples;
    uint64_t missed; /* owed for so long that this stack says nothing of them */
};

/* Whether stopping a runnable thread with these times may give a sample. */
bool ledger_wants_stop(const struct ledger *ledger, const struct task_times *times,
                       uint64_t interval);

/* What the stop is worth. Nothing is booked. */
struct payment ledger_judge(const struct ledger *ledger, const struct sighting *sighting,
                            uint64_t interval);

/* Books all that is still owed, and returns how many samples of it are more than chance. */
uint64_t ledger_write_off(struct ledger *ledger, uint64_t running, uint64_t interval);

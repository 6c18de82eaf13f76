/* Every pause of the collector. JVMTI says when; the performance counters say which, and why. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "vm_counters.h"

#define PAUSES_COLLECTORS 3 /* young, full, and the pauses of a concurrent cycle */
#define PAUSES_SPACES 3     /* at most, in each of two generations */
#define PAUSES_GENERATIONS 2

struct collector {
    const char *name; /* NULL unless the counters are there too */
    const int64_t *count, *time, *entry_time;
    int64_t count_before, time_before;
};

/* But for `had_major`, only the JVM's one thread that runs pauses uses it. */
struct pauses {
    struct vm_counters counters;
    bool has_looked;
    bool counts_every_pause;
    struct collector collectors[PAUSES_COLLECTORS];
    const char *cause, *last_cause;
    const int64_t *frequency;
    const int64_t *used[PAUSES_GENERATIONS * PAUSES_SPACES];
    uint64_t start;
    _Atomic bool had_major;
};

struct session;

void pauses_begin(struct session *session);

void JNICALL pauses_on_start(jvmtiEnv *jvmti);
void JNICALL pauses_on_finish(jvmtiEnv *jvmti);

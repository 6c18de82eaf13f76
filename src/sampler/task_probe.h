/* The files of /proc that are read for each sample, kept open since that is most of their cost. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define TASK_NAME_SIZE 16

enum probe_file {
    PROBE_TIMES,
    PROBE_STATE,
    PROBE_STATUS,
    PROBE_CALL,
    PROBE_FILE_COUNT
};

struct probe {
    pid_t pid;
    pid_t tid;
    int files[PROBE_FILE_COUNT];
};

struct task_times {
    uint64_t running; /* lags by up to a scheduler's tick while the thread is on a CPU */
    uint64_t waiting; /* for a CPU; a wait counts once it is over */
    uint64_t turns;   /* how often it has been given a CPU */
};

enum program_sight {
    PROGRAM_NONE, /* in the middle of an exec or an exit */
    PROGRAM_HIDDEN,
    PROGRAM_SEEN,
};

struct task_state {
    char name[TASK_NAME_SIZE];
    bool runnable;
    bool ended;
    bool only_forked; /* no exec since its fork */
    uint64_t faults;
    uint64_t reaped_faults; /* of the children that the process has waited for */
    enum program_sight sight;
    uint64_t program; /* differs from one exec to the next */
};

/* How often a thread has left its processor. */
struct task_departures {
    uint64_t blocked;
    uint64_t preempted;
};

struct task_status {
    pid_t tracer;
    bool may_gain_rights;    /* from a set-user-ID program */
    uint64_t caught_signals; /* bit 0 is signal 1 */
    uint64_t code_size;      /* of the mappings that are executable and not writable */
    uint64_t other_sizes;    /* changes with most other mappings */
    struct task_departures departures;
};

struct probe probe_of(pid_t pid, pid_t tid);

/* Each fails if the thread is gone. */
bool probe_times(struct probe *probe, struct task_times *times);
bool probe_state(struct probe *probe, struct task_state *state);
bool probe_status(struct probe *probe, struct task_status *status);

/* The text that system_call.h reads, which is empty after a failure. 0 or an errno. */
int probe_call(struct probe *probe, char *text, size_t size);

/* Leaves the probe usable. */
void probe_close(struct probe *probe);

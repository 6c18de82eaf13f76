/* The processes and threads that are sampled, followed through /proc, and the news of them. */
#pragma once

#include "sampler/suspend_census.h"
#include "sampler/suspend_ledger.h"
#include "sampler/suspend_maps.h"

struct member_thread {
    struct member *process;
    struct probe probe;
    char name[TASK_NAME_SIZE];
    bool has_ended;
    bool was_runnable;
    struct task_times times; /* as last read */
    uint64_t faults;
    uint64_t watched_until;   /* it is looked at on every tick until then */
    uint64_t running_at_wake; /* when that was last extended */
    struct sighting sighting; /* begun when it was last asked to stop */
    struct ledger ledger;
};

struct member {
    pid_t pid;
    clockid_t cpu_clock;
    VECTOR(struct member_thread *) threads;
    struct suspend_maps maps;

    bool is_announced; /* the launched child is not, until its exec */
    bool only_forked;
    pid_t forked_from;      /* or 0 */
    uint64_t program;       /* as in struct task_state; 0 if it was hidden */
    uint64_t program_start; /* the process's CPU time at the exec */
    uint64_t checked_at;
    uint64_t reaped_faults;
    uint64_t reaped_at; /* when it was last seen to have waited for a child */

    uint64_t cpu_time;
    uint64_t clock_read_at;
    uint64_t explained_time; /* the part of `cpu_time` that has been found in threads */
    uint64_t swept_at;
    uint64_t sweep_cost;
    uint64_t refused_until;
};

struct family {
    struct suspend_queue *queue;
    struct id_census census;
    VECTOR(struct member *) members;
    struct map threads; /* by tid */
    bool adopts_orphans;
    bool is_sampling;
    bool has_untold_exit;
    uint64_t interval;
};

/* Starts from one process, whose threads and mappings are no news. False if it is gone. */
bool family_init(struct family *family, const struct sampler_options *options,
                 struct suspend_queue *queue);

/* The same for one more, unless it is a member already. */
bool family_add(struct family *family, pid_t pid);

/* Takes in new threads and children. */
void family_grow(struct family *family, bool is_last);

/* Reads `thread->times`. This and the next tell of the thread's end, and are false after it. */
bool family_read_times(struct family *family, struct member_thread *thread);

/* Tells of an exec or a new name. */
bool family_read_state(struct family *family, struct member_thread *thread,
                       struct task_state *state);

/*
 * Tells of all that has changed in the thread's process. False if `sample`, which may be NULL,
 * could be of the time before a change or after it.
 */
bool family_check(struct family *family, struct member_thread *thread,
                  const struct raw_sample *sample);

/* Tells of the samples that the thread is owed and will not get. */
void family_write_off(struct family *family, struct member_thread *thread);

/* Frees the threads and processes that have ended. */
void family_prune(struct family *family);

void family_free(struct family *family);

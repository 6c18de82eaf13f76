/*
 * The threads whose time is being counted, and the samples that wait to be handed over. A method
 * (wall_switches.h, wall_polls.h) works out where each thread's time went, and books it here.
 */
#pragma once

#include "base/clock.h"
#include "base/map.h"
#include "sampler/wall_snapshot.h"

/* Waits are classed by length: each class is twice as long as the last. */
#define WAIT_CLASSES 10

/* No time stays unbooked for longer. With the recorder's own delay, that is within a second. */
#define WALL_SETTLE_INTERVAL (200 * MILLISECOND)

struct wall_thread {
    struct probe probe;
    struct wall_history history;
    uint64_t settled;           /* its time is booked up to here */
    uint64_t active_time;       /* when it was last known to have run, or to have stopped running */
    struct wall_snapshot *wait; /* of the wait that it is in, or NULL */
    struct stack_memo running;  /* of its latest sample on a processor */
    bool is_denied;             /* we may not read its stack */
    int64_t blocked_owed;       /* all that is "owed" is time that no sample stands for yet */
    int64_t runnable_owed;

    /* For the method of switches. */
    enum thread_state state;
    bool is_state_known;
    uint64_t woken_time; /* when it was found to be awake, though still off its processor; or 0 */
    bool is_listed;      /* among the ledger's `unread` */
    struct wall_snapshot *unchecked;            /* until the news has passed the time of its read */
    struct wall_snapshot *donors[WAIT_CLASSES]; /* the latest waits that were read */
    uint64_t preempted_for;                     /* just before it last ran, and not yet booked */
    uint64_t delayed_for; /* on its way into the wait that it is in, likewise */
    bool made_way;        /* it was pre-empted by another of ours, which had been blocked */
    int64_t running_owed;
    int64_t short_owed[WAIT_CLASSES]; /* for waits of less than a period */

    /* For the method of polls. */
    struct task_times schedule;
    uint64_t poll_time; /* of the next */
    struct wall_snapshot *last_wait;
    struct task_departures departures;
    uint64_t stops;     /* by the sampler, since `departures` was read */
    double woken_share; /* of its latest departures, those into a wait */
    int64_t woken_owed;
};

/* Set the first group of fields, and leave the rest zero. */
struct wall_ledger {
    uint64_t period;
    size_t stack_size;
    struct capture_table *captures; /* or NULL */

    struct map threads; /* by tid */
    uint64_t time;      /* that the news has reached */
    VECTOR(struct news) queue;
    size_t handed;           /* how many of the queue */
    VECTOR(void *) retired;  /* blocks that the queue may still point into */
    VECTOR(pid_t) unread;    /* threads that may be in a wait whose stack we lack */
    int64_t running_owed;    /* the sum over all threads that there have been */
    uint64_t last_busy_time; /* when any thread last ran */
    pid_t last_preempted;
    struct buffer spare;
};

/* One way to learn where threads spend their time. */
struct wall_method {
    /* Counts the thread's time from `time` on. `start` is its state then, or NULL if unknown. */
    void (*begin)(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time,
                  const enum thread_state *start);
    /* A sample or a switch of the thread. */
    void (*take)(struct wall_ledger *ledger, struct wall_thread *thread, const struct news *news);
    /* Books its time up to `time`. With `is_last`, nothing may be kept back. */
    void (*settle)(struct wall_ledger *ledger, struct wall_thread *thread, uint64_t time,
                   bool is_last);
    /* Reads stacks, after a round's news and until about `deadline`. */
    void (*look)(struct wall_ledger *ledger, uint64_t deadline);
};

/* The ledger has no thread of that id yet. */
struct wall_thread *wall_ledger_add(struct wall_ledger *ledger, pid_t pid, pid_t tid);
void wall_ledger_remove(struct wall_ledger *ledger, struct wall_thread *thread);

/* As `wall_snapshot_take`. */
enum wall_finding wall_ledger_read(struct wall_ledger *ledger, struct wall_thread *thread,
                                   struct wall_snapshot **snapshot);

/* After a use of the thread's probe: closes its files if there are too many threads to keep them.
 */
void wall_ledger_limit_files(const struct wall_ledger *ledger, struct wall_thread *thread);

/* Frees a snapshot once no sample needs it, and sets the pointer to NULL. It may be NULL. */
void wall_ledger_retire(struct wall_ledger *ledger, struct wall_snapshot **snapshot);

/* Makes a checked snapshot the thread's `wait`, and has it walked while its code is as it was. */
void wall_ledger_accept(struct wall_ledger *ledger, struct wall_thread *thread,
                        struct wall_snapshot *snapshot);

/* `count` samples, a period apart. */
struct wall_run {
    uint64_t first_time;
    uint64_t count;
    enum thread_state state;
};

/* In the wait of `snapshot`. If that is NULL, they have no stack. */
void wall_ledger_book_wait(struct wall_ledger *ledger, struct wall_thread *thread,
                           struct wall_run run, struct wall_snapshot *snapshot, bool is_borrowed);

/* Pre-empted, with the stack of its last sample; or running, with none. */
void wall_ledger_book_active(struct wall_ledger *ledger, struct wall_thread *thread,
                             struct wall_run run);

/* Takes whole periods, for at most `most`, from what is `owed` up to `time`. */
struct wall_run wall_ledger_draw(const struct wall_ledger *ledger, int64_t *owed, int64_t most,
                                 uint64_t time, enum thread_state state);

/* False if the queue is empty. */
bool wall_ledger_next(struct wall_ledger *ledger, struct news *news);

void wall_ledger_free(struct wall_ledger *ledger);

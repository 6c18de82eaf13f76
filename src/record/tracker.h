/* Follows processes and threads through the sampler's news. */
#pragma once

#include "record/subject.h"
#include "sampler/sampler.h"
#include "unwind/unwinder.h"

struct thread {
    struct subject *subject;
    uint32_t id;
    pid_t tid;
    uint64_t start_time;
    char *kernel_name;
    char *whole_name;  /* from a runtime, or NULL */
    bool named_itself; /* the whole name is the program's choice, and stays */
    pid_t inner_tid;   /* 0 until a runtime needs it */
    uint64_t named_at; /* when the whole name last changed */
    char *tags;        /* as of its last stack, or NULL */
    uint64_t samples;
    uint64_t ask_at_sample;
    uint32_t retry_wait; /* in samples, since the last ask failed; else 0 */
    struct stack_path last_stack;
    struct unwind_history history;
};

struct tracker {
    struct journal *journal;
    struct subject_setting setting;
    struct images images;
    struct map subjects; /* by pid */
    struct map threads;  /* by tid */
    struct map attended; /* those subjects, by pid, in which a round may find something to do */
    uint32_t subject_count;
    uint32_t thread_count;
    struct map strays; /* ids of threads that events name and we lack, by subject and inner id */
    uint32_t stray_segment;            /* for which those hold */
    VECTOR(struct exit_notice) exits;  /* threads that a last sample may still follow */
    VECTOR(struct channel *) arrivals; /* whose process the news has not reached yet */
};

void tracker_init(struct tracker *tracker, struct journal *journal,
                  const struct subject_setting *setting);

/* Takes up a process that runs already. NULL if its mappings cannot be read. */
struct subject *tracker_adopt(struct tracker *tracker, pid_t pid);

/* All news but samples and their loss. */
void tracker_take(struct tracker *tracker, const struct news *news);

/* The thread of a sample; one whose start was missed is taken up. */
struct thread *tracker_thread(struct tracker *tracker, const struct news *news);

/* By an id that the program gave, which is of its own pid namespace. NULL if it is none of its. */
struct thread *tracker_inner_thread(const struct tracker *tracker, const struct subject *subject,
                                    uint32_t inner_tid);

/* The same thread's id in the recording. One that we never saw gets a record of its own. */
uint32_t tracker_inner_thread_id(struct tracker *tracker, const struct subject *subject,
                                 uint32_t inner_tid, uint64_t time);

/* Before a thread is forgotten: its runtime may still have things to tell of it. */
void tracker_remember_inner_thread(struct tracker *tracker, const struct thread *thread);

/* Takes a channel for code. */
void tracker_add_channel(struct tracker *tracker, struct channel *channel);

/* Hands over the channels that were made by `time`, and so by the program that runs at that time.
 */
void tracker_place_channels(struct tracker *tracker, uint64_t time);

/* For one that is given work other than through the tracker. */
void tracker_attend(struct tracker *tracker, struct subject *subject);

/* After the last news of a round that reached `time`. */
void tracker_end_round(struct tracker *tracker, uint64_t time);

/* Takes in the last names of the processes that still live. They can be followed further. */
void tracker_finish(struct tracker *tracker);

/* Deletes the perf maps that we caused. The scribe must have finished, since it uses the images. */
void tracker_free(struct tracker *tracker);

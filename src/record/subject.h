/* One program that the recorder follows: its process, its runtimes, and the sources of its names.
 */
#pragma once

#include "jit/channel.h"
#include "record/activity_paths.h"
#include "record/activity_queue.h"
#include "record/code_locations.h"
#include "record/code_timeline.h"
#include "record/guests.h"
#include "record/journal.h"
#include "record/label_names.h"
#include "record/thread_tags.h"
#include "runtime/runtime.h"
#include "target/images.h"
#include "target/jit_files.h"

struct active_runtime {
    struct runtime_host host; /* first, so that a host leads back here */
    const struct runtime *runtime;
    void *state;
    struct subject *subject;
    char version_written[sizeof((struct runtime_host *)0)->version];
};

/* What is the same for all the processes of a recording. */
struct subject_setting {
    const struct launch_plan *plan; /* NULL after an attach */
    struct trace_options tracing;
    const char *channel_names;      /* or NULL */
    bool is_replay;                 /* of a file: whatever has its pid now must not be touched */
    struct capture_table *captures; /* the sampler's, or NULL */
};

struct subject {
    struct process process;
    uint32_t id;
    uint32_t parent_id;
    char *name;
    char *command;
    struct journal *journal;
    struct subject_setting setting;

    VECTOR(struct active_runtime *) runtimes;
    VECTOR(const struct runtime *) closed_runtimes; /* a later child still has them */
    struct jit_files *files;
    VECTOR(struct channel *) channels; /* for code */
    struct guests guests;
    struct code_timeline timeline;
    struct code_locations locations;
    struct label_names labels;
    struct thread_tags tags;
    struct activity_paths paths;
    struct activity_queue activities;
    uint64_t resident_bytes;
    uint64_t resident_time; /* when that was read */
    uint64_t polled_at;
    uint64_t cpu_seen; /* its processor time when it was last found to have worked */
    uint64_t worked_at;
    bool owns_perf_map; /* we delete it when the process ends */
    bool owns_jitdump;  /* likewise */

    struct map thread_starts; /* by tid: the times of the threads that live */
    struct map outer_tids;    /* by the ids of its own pid namespace, if that is not ours */
    uint64_t end_time;        /* of the last of them */
};

struct subject_start {
    pid_t pid;
    uint32_t id;
    uint64_t time;
    const char *name;
    const struct subject *earlier; /* the parent, the program before an exec, or NULL */
    struct journal *journal;
    struct subject_setting setting;
};

struct subject *subject_new(const struct subject_start *start);

/* For a forked child: takes over the parent's mappings, JIT code and runtimes. */
void subject_inherit(struct subject *child, struct subject *parent, uint64_t time);

void subject_map(struct subject *subject, struct images *images, const struct raw_mapping *raw);

/* The part of that which looks for no files: for a mapping whose image is known. */
void subject_add_mapping(struct subject *subject, struct mapping mapping);

/* Reads the mappings from /proc. */
bool subject_read_mappings(struct subject *subject, struct images *images);

/* Asks every source of names for its news, once for each `round`, a time that has been reached. */
void subject_poll(struct subject *subject, uint64_t round);

/* The same for the sources that overflow if they wait. */
void subject_drain_channels(struct subject *subject);

/* After the last news of a round: polls the runtimes that cannot wait for a sample. */
void subject_end_round(struct subject *subject, uint64_t round);

/* Of all its threads, in nanoseconds; 0 if it has gone. */
uint64_t subject_cpu_time(const struct subject *subject);

/* Whether rounds have nothing to do for it until there is news of it. */
bool subject_is_quiet(const struct subject *subject);

/* How many messages about its code were lost. */
uint64_t subject_code_drops(const struct subject *subject);

/* The id of one of its threads in its own pid namespace; 0 if that cannot be learnt. */
pid_t subject_inner_tid(const struct subject *subject, pid_t tid);

/* Or NULL. `inner` is the thread's id in the process's own pid namespace, and is found if it is 0.
 */
const char *subject_thread_tags(const struct subject *subject, pid_t tid, pid_t *inner,
                                uint64_t start_time);

/* Takes in the last names, notes what went wrong with them, and closes the runtimes. */
void subject_finish(struct subject *subject);

void subject_free(struct subject *subject);

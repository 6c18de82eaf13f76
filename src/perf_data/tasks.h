/* The processes and threads of a perf.data. Nothing here looks at a process that runs now. */
#pragma once

#include "perf_data/binaries.h"
#include "perf_data/jit_names.h"
#include "unwind/unwinder.h"

struct task_id {
    pid_t pid;
    pid_t tid;
};

struct past_process {
    struct subject *subject;
    struct jit_names jit;
    struct map threads; /* by tid; those that have ended too, since a last sample may follow */
    size_t live_threads;
};

/* The user-space part of a thread's last call chain. The next mostly has the same outer frames. */
struct last_chain {
    struct buffer words;
    size_t stray_words; /* at its outer end, which gave no frames */
    uint64_t epoch;     /* of the process */
};

struct past_thread {
    struct past_process *process;
    uint32_t id;
    uint64_t start_time;
    char *name;
    bool has_ended;
    struct stack_path last_stack;
    struct last_chain last_chain;
    struct unwind_history history;
};

/* Fill in the first two; the rest starts as zero. */
struct past_tasks {
    const struct perf_header *header;
    struct journal *journal;
    struct past_binaries binaries;
    struct map processes; /* by pid */
    uint32_t process_count;
    uint32_t thread_count;
};

/* One that the file has not told of is taken up. */
struct past_thread *past_tasks_thread(struct past_tasks *tasks, pid_t pid, pid_t tid,
                                      uint64_t time);

/* Makes the process's JIT code what it was at `time`. */
void past_tasks_advance(struct past_tasks *tasks, struct past_process *process, uint64_t time);

void past_tasks_map(struct past_tasks *tasks, const struct perf_mapping *mapping, uint64_t time);
void past_tasks_name(struct past_tasks *tasks, struct task_id task, const char *name,
                     uint64_t time);
void past_tasks_exec(struct past_tasks *tasks, struct task_id task, const char *name,
                     uint64_t time);
void past_tasks_fork(struct past_tasks *tasks, struct task_id task, struct task_id parent,
                     uint64_t time);
void past_tasks_exit(struct past_tasks *tasks, struct task_id task, uint64_t time);

void past_tasks_free(struct past_tasks *tasks);

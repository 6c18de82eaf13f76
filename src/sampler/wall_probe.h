/* Looks at one thread through /proc and a remote read. None of it wakes or stops the thread. */
#pragma once

#include "base/buffer.h"
#include "sampler/sampler.h"

/* Where a thread was blocked. Whether it stayed so throughout the read is the caller's to check. */
struct wall_snapshot {
    uint64_t start_time; /* and `end_time`: of the read */
    uint64_t end_time;
    unsigned word_size;
    bool is_in_call;
    const char *call;
    struct registers registers;
    struct stack_memo memo;
    struct capture capture; /* its bytes follow the stack */
    size_t stack_size;
    uint8_t stack[];
};

/* The scheduler's totals. They are up to date only while the thread is blocked. */
struct wall_schedule {
    uint64_t running;
    uint64_t runnable;
    uint64_t turns; /* on a processor */
};

/* How often a thread has left its processor. */
struct wall_departures {
    uint64_t blocked;
    uint64_t preempted;
};

enum wall_finding {
    WALL_FOUND_BLOCKED,
    WALL_FOUND_ACTIVE, /* running or runnable */
    WALL_FOUND_NOTHING,
    WALL_FOUND_DENIED,
};

struct wall_probe {
    pid_t pid;
    pid_t tid;
    unsigned word_size;
    int call_file;
    int schedule_file;
    int status_file;
    /* Where it was last seen to wait. */
    const char *call;
    uint64_t call_pc;
    uint64_t call_sp;
};

struct wall_probe wall_probe_new(pid_t pid, pid_t tid);

/* For WALL_FOUND_BLOCKED, sets `snapshot` to one block, for `free`. `spare` is working room. */
enum wall_finding wall_probe_snapshot(struct wall_probe *probe, size_t stack_size,
                                      struct buffer *spare, struct wall_snapshot **snapshot);

/* Adds a capture to a snapshot that has just been taken, and moves it. */
void wall_probe_capture(const struct wall_probe *probe, struct capture_table *captures,
                        struct buffer *spare, struct wall_snapshot **snapshot);

/* False if the thread has gone, or the kernel keeps no such totals. */
bool wall_probe_schedule(struct wall_probe *probe, struct wall_schedule *schedule);

bool wall_probe_departures(struct wall_probe *probe, struct wall_departures *departures);

/* Gives back the descriptors that it keeps for speed. It stays usable. */
void wall_probe_rest(struct wall_probe *probe);

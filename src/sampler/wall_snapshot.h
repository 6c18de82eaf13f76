/* Reads a blocked thread's place and stack. None of it wakes or stops the thread. */
#pragma once

#include "base/buffer.h"
#include "sampler/sampler.h"
#include "sampler/task_probe.h"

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

enum wall_finding {
    WALL_FOUND_BLOCKED,
    WALL_FOUND_ACTIVE, /* running or runnable */
    WALL_FOUND_NOTHING,
    WALL_FOUND_DENIED,
};

/* What a thread's snapshots so far have shown. All zero is nothing. */
struct wall_history {
    unsigned word_size;
    /* Where it was last seen to wait. */
    const char *call;
    uint64_t call_pc;
    uint64_t call_sp;
};

/* For WALL_FOUND_BLOCKED, sets `snapshot` to one block, for `free`. `spare` is working room. */
enum wall_finding wall_snapshot_take(struct probe *probe, struct wall_history *history,
                                     size_t stack_size, struct buffer *spare,
                                     struct wall_snapshot **snapshot);

/* Adds a capture to a snapshot that has just been taken, and moves it. */
void wall_snapshot_capture(const struct probe *probe, struct capture_table *captures,
                           struct buffer *spare, struct wall_snapshot **snapshot);

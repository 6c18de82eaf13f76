/*
 * Numbers for a VM's stacks. A path is its caller's path and one more frame; the recorder is told
 * of each function and path once. Any thread may call, and finding a known one takes no lock.
 */
#pragma once

#include "common/pair_table.h"
#include "sender_activity.h"

struct paths {
    struct sender *sender;
    /* Both are called without a lock of ours. Texts must last until `release`, which may be NULL.
     */
    void (*describe)(void *context, uint64_t method, struct sender_function *function);
    void (*release)(void *context, struct sender_function *function);
    uint32_t (*line_of)(void *context, uint64_t method, uint32_t position);

    /* All zero at first. */
    struct pair_table functions;
    struct pair_table paths;
    _Atomic uint32_t function_count;
    _Atomic uint32_t path_count;
};

/*
 * `parent` is 0 at a thread's root, or ACTIVITY_PATH_TRUNCATED. `method` is the VM's own handle,
 * and must never come to mean another. `position` is in its code. Past the limit of numbers, or
 * when memory is short, this gives ACTIVITY_PATH_TRUNCATED.
 */
uint32_t paths_extend(struct paths *paths, void *context, uint32_t parent, uint64_t method,
                      uint32_t position);

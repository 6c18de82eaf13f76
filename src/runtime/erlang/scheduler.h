/*
 * The outer part of a scheduler thread's own stack. Its loop keeps the VM's registers in a frame
 * larger than a usual stack copy, and never returns. So what lies beyond that frame never changes,
 * and is read from the process once.
 */
#pragma once

#include "base/map.h"
#include "unwind/walk.h"

struct erlang_schedulers {
    struct symbol entry; /* the C function that starts the loop, in the process */
    uint32_t frame_size; /* of the loop, before it is aligned; 0 until that is known */
    struct map by_tid;
};

/* Learns the frame's size from the loop's code. */
void erlang_schedulers_study(struct erlang_schedulers *schedulers, struct process *process,
                             struct code *loop);

/* Goes to the loop's caller, from JIT code that has switched to the scheduler's stack. */
enum step erlang_schedulers_leave(struct erlang_schedulers *schedulers, struct walk *walk);

void erlang_schedulers_free(struct erlang_schedulers *schedulers);

/*
 * The Erlang process's stack, for a thread that is in C. A sample then copies the scheduler's stack
 * only, and the other changes within microseconds, so it can be had only while the thread is held.
 *
 * Walks teach where each scheduler notes its running process, and the holder copies that one's
 * stack. The copy is used if the walk, too, finds that process in r13.
 */
#pragma once

#include "target/capture.h"
#include "unwind/walk.h"

struct erlang_process_stacks {
    pthread_mutex_t lock; /* for the next two */
    struct map by_tid;
    uint32_t top_offset;    /* of the saved stack pointer, in a process; 0 until known */
    struct capture capture; /* of the walk under way */
};

void erlang_process_stacks_init(struct erlang_process_stacks *stacks);

/* Runs in the holder's thread. */
void erlang_process_stacks_capture(struct erlang_process_stacks *stacks,
                                   const struct still_thread *thread, struct buffer *out);

/* The walk has come back from C to JIT code. Moves it to the process's stack, if that was copied.
 */
bool erlang_process_stacks_enter(struct erlang_process_stacks *stacks, struct walk *walk);

void erlang_process_stacks_free(struct erlang_process_stacks *stacks);

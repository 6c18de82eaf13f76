/*
 * Some VMs keep their frames outside the thread's stack, where a copy of that misses them. Such a
 * VM's runtime puts a reader in this table, and a sampler that holds a thread still calls it before
 * letting go. What the reader wrote, the capture, travels with the sample. Any thread may call.
 */
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "base/map.h"
#include "binary/x86.h"
#include "target/memory.h"

/* A thread that does not run meanwhile. The other threads of its process do. */
struct still_thread {
    pid_t pid;
    pid_t tid;
    const struct registers *registers;
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
    struct memory *memory;
};

struct capture_reader {
    const void *owner; /* who can make sense of its captures */
    /* The thread waits for this, so it does nothing but copy. Calls never overlap. */
    void (*read)(void *state, const struct still_thread *thread, struct buffer *out);
    void *state;
};

struct capture {
    const void *owner; /* NULL if there was no reader */
    const uint8_t *bytes;
    size_t size;
};

struct capture_table {
    pthread_mutex_t lock;
    struct map readers; /* by pid */
};

void capture_table_init(struct capture_table *table);

/* Replaces any reader of that process. */
void capture_table_add(struct capture_table *table, pid_t pid, struct capture_reader reader);

/* If the process's reader has this state: it is not running once this returns, nor will it again.
 */
void capture_table_remove(struct capture_table *table, pid_t pid, const void *state);

/*
 * A forked child that has no reader yet is read by that of its `parent`, unless this is 0. The
 * bytes are in `room`, which is emptied first.
 */
struct capture capture_table_read(struct capture_table *table, pid_t parent,
                                  const struct still_thread *thread, struct buffer *room);

void capture_table_free(struct capture_table *table);

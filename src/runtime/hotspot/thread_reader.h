/* The JVM's records of its threads, as they are at this moment. */
#pragma once

#include "runtime/hotspot/heap.h"

struct thread_reader {
    struct jvm *jvm;
    struct remote remote; /* its own, since the walker's cache lasts for a whole round */
    struct heap heap;     /* set up with the first Thread object */
    struct vm_field first, next, list, list_length, list_threads;
    struct vm_field os_thread, os_id, object, native_name;
    bool object_is_handle;
    uint32_t name_offset, owner_offset; /* in a java.lang.Thread */
};

/* A walk over the JavaThreads, from the newest to the oldest. */
struct thread_list {
    uint64_t next;
    uint64_t array; /* 0 where they are linked */
    uint64_t left;
};

void thread_reader_init(struct thread_reader *reader, struct jvm *jvm);

struct thread_list thread_reader_list(struct thread_reader *reader);

/* 0 at the end. Threads end meanwhile, so it may give an address that no longer holds one. */
uint64_t thread_reader_next(struct thread_reader *reader, struct thread_list *list);

/* In the JVM's pid namespace. */
uint32_t thread_reader_tid(struct thread_reader *reader, uint64_t thread);

/* False unless `thread` is still the JavaThread of `tid`, and nothing moved while it was read. */
bool thread_reader_java_name(struct thread_reader *reader, uint64_t thread, uint32_t tid,
                             struct buffer *name);

/* At half the cost: whether it still has a name that was read before. */
bool thread_reader_has_name(struct thread_reader *reader, uint64_t thread, uint32_t tid,
                            const char *name);

/*
 * For the JVM's own threads, which are in no list that it exports. Not all of them have a name, so
 * the text may be anything.
 */
bool thread_reader_native_name(struct thread_reader *reader, const struct thread_query *query,
                               struct buffer *name);

void thread_reader_free(struct thread_reader *reader);

/* The tags of one process's threads, at the time that its timeline has reached. */
#pragma once

#include "base/map.h"
#include "jit/code.h"

/* All zero is empty. */
struct thread_tags {
    struct map by_tid; /* in the process's own pid namespace */
};

/* For CODE_TAGS_SET. Takes the event's text. */
void thread_tags_take(struct thread_tags *tags, const struct code_event *event);

/* NULL if there are none. Those from before the thread started were an earlier thread's. */
const char *thread_tags_find(const struct thread_tags *tags, uint32_t tid, uint64_t start_time);

/* Leaves them empty and usable. */
void thread_tags_free(struct thread_tags *tags);

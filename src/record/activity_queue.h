/*
 * What a process's runtimes have told of its activity. It waits for the end of the round, when the
 * threads and the code of its time are known. All zero is empty.
 */
#pragma once

#include "base/vector.h"
#include "runtime/activity.h"

struct subject;
struct tracker;

struct activity_queue {
    VECTOR(struct runtime_activity *) waiting;
};

/* Copies all of it. */
void activity_queue_add(struct activity_queue *queue, const struct runtime_activity *activity);

/* Writes those that started by `time`. */
void activity_queue_write(struct tracker *tracker, struct subject *subject, uint64_t time);

void activity_queue_free(struct activity_queue *queue);

#include "record/event_queue.h"

#include "base/file.h"

/* More than this was needed for a burst, and is given back. */
#define USUAL_BYTES (256 * KIB)

void event_queue_add(struct event_queue *queue, pid_t pid, uint32_t type, struct cursor body,
                     uint64_t round)
{
    struct cursor head = body;
    uint64_t time = cursor_u64(&head);
    struct queued_event event = {time ? MIN(time, round) : round, queue->bodies.size, body.left,
                                 type, pid};
    queue->is_unsorted |= queue->events.count && event.time < vector_last(&queue->events).time;
    vector_push(&queue->events, event);
    buffer_room(&queue->bodies, 1);
    buffer_add(&queue->bodies, body.at, body.left);
}

static int compare_events(const void *first, const void *second)
{
    const struct queued_event *a = first;
    const struct queued_event *b = second;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

bool event_queue_next(struct event_queue *queue, uint64_t time, pid_t *pid,
                      struct program_event *event)
{
    if (queue->taken == queue->events.count)
        return false;
    struct queued_event *next = &queue->events.items[queue->taken];
    if (queue->is_unsorted)
        qsort(next, queue->events.count - queue->taken, sizeof *next, compare_events);
    queue->is_unsorted = false;
    if (next->time > time)
        return false;
    queue->taken++;
    *pid = next->pid;
    if (!channel_event_read(next->type, cursor_over(queue->bodies.bytes + next->offset, next->size),
                            event))
        cursor_fail(&event->fields);
    event->time = next->time;
    return true;
}

void event_queue_clear(struct event_queue *queue)
{
    if (queue->bodies.size < USUAL_BYTES && queue->bodies.capacity > USUAL_BYTES)
        event_queue_free(queue);
    queue->events.count = queue->bodies.size = queue->taken = 0;
}

void event_queue_free(struct event_queue *queue)
{
    vector_free(&queue->events);
    buffer_free(&queue->bodies);
}

#include "record/activity_queue.h"

#include <string.h>

#include "base/clock.h"
#include "record/stack_locations.h"
#include "record/tracker.h"

static const struct problem problem_later_code = {
    PROBLEM_UNNAMED,
    "an event's stack arrived after its code had been replaced",
    "Leave the recorder more processor time.",
};

/* The addresses and the texts follow it, in the same allocation. */
void activity_queue_add(struct activity_queue *queue, const struct runtime_activity *activity)
{
    const char *name = activity->record.name ? activity->record.name : "";
    const char *detail = activity->record.detail ? activity->record.detail : "";
    size_t addresses_size = activity->address_count * sizeof *activity->addresses;
    size_t name_size = strlen(name) + 1;
    size_t detail_size = strlen(detail) + 1;
    struct runtime_activity *copy =
        allocate(sizeof *copy + addresses_size + name_size + detail_size);
    *copy = *activity;
    char *room = (char *)(copy + 1);
    if (addresses_size)
        copy->addresses = memcpy(room, activity->addresses, addresses_size);
    copy->record.name = memcpy(room + addresses_size, name, name_size);
    copy->record.detail = memcpy(room + addresses_size + name_size, detail, detail_size);
    uint64_t now = clock_now();
    copy->record.time = MIN(copy->record.time, now);
    vector_push(&queue->waiting, copy);
}

static uint32_t write_stack(struct subject *subject, const struct runtime_activity *activity)
{
    uint64_t time = activity->record.time;
    code_timeline_advance(subject, time);
    subject->locations.last_sample_time = MAX(subject->locations.last_sample_time, time);
    struct walk walk = {0};
    for (size_t i = 0; i < activity->address_count; i++) {
        struct place place = process_locate(&subject->process, activity->addresses[i] - 1);
        if (place.code && place.code->load_time > time)
            walk_add_unnamed(&walk, place.address, &problem_later_code);
        else
            walk_add(&walk, &place);
    }
    struct stack_locations locations = {0};
    struct unwind_result walked = {.frames = walk.frames.items, .frame_count = walk.frames.count};
    stack_locations_add(&locations, subject, &walked, time);
    uint32_t stack = 0;
    vector_each (location, &locations.ids)
        stack = journal_extend_stack(subject->journal, stack, *location);
    vector_free(&locations.ids);
    vector_free(&walk.frames);
    return stack;
}

static void write_activity(struct tracker *tracker, struct subject *subject,
                           const struct runtime_activity *activity)
{
    struct activity_record record = activity->record;
    if (!journal_wants_activity(subject->journal, &record))
        return;
    record.process = subject->id;
    record.count = MAX(record.count, 1);
    record.thread =
        activity->tid ? tracker_inner_thread_id(tracker, subject, activity->tid, record.time) : 0;
    record.stack = activity->address_count ? write_stack(subject, activity) : 0;
    journal_add(subject->journal, &(struct record){RECORD_ACTIVITY, .activity = record});
}

void activity_queue_write(struct tracker *tracker, struct subject *subject, uint64_t time)
{
    struct activity_queue *queue = &subject->activities;
    size_t kept = 0;
    for (size_t i = 0; i < queue->waiting.count; i++) {
        struct runtime_activity *activity = queue->waiting.items[i];
        if (activity->record.time > time) {
            queue->waiting.items[kept++] = activity;
            continue;
        }
        write_activity(tracker, subject, activity);
        free(activity);
    }
    queue->waiting.count = kept;
}

void activity_queue_free(struct activity_queue *queue)
{
    vector_each (activity, &queue->waiting)
        free(*activity);
    vector_free(&queue->waiting);
}

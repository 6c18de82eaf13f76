#include "record/event_handlers.h"

#include "record/recording.h"
#include "record/steering.h"

struct arrival {
    struct recording *recording;
    struct subject *subject;
    struct program_event *event;
    uint64_t round;
};

/* A thread may be held up between reading the clock and sending, while its code is replaced. */
static struct stack_memo stack_of(const struct arrival *arrival)
{
    const struct program_event *event = arrival->event;
    struct event_stack stack;
    if (!event->stack.left)
        return (struct stack_memo){0};
    if (!channel_event_stack(event, &stack) || event->time < arrival->subject->timeline.changed_at)
        return (struct stack_memo){.flags = SAMPLE_TRUNCATED};
    const struct thread *thread =
        tracker_inner_thread(&arrival->recording->tracker, arrival->subject, event->tid);
    struct thread walked = {.subject = arrival->subject, .tid = thread ? thread->tid : 0};
    return sample_taker_walk_event(&arrival->recording->taker, &walked, &stack, event->time,
                                   arrival->round);
}

static bool take_marker(const struct arrival *arrival)
{
    struct recording *recording = arrival->recording;
    struct program_event *event = arrival->event;
    struct marker_record marker = {.duration = cursor_u64(&event->fields)};
    marker.name = channel_event_text(&event->fields, CHANNEL_NAME_LIMIT);
    marker.category = channel_event_text(&event->fields, CHANNEL_NAME_LIMIT);
    marker.text = channel_event_text(&event->fields, CHANNEL_TEXT_LIMIT);
    marker.tags = channel_event_text(&event->fields, CHANNEL_TEXT_LIMIT);
    if (event->fields.failed || marker.duration > event->time)
        return false;
    if (recording->phase != RECORDING_SAMPLING)
        return true;
    struct stack_memo stack = stack_of(arrival);
    marker.time = event->time - marker.duration;
    marker.thread =
        tracker_inner_thread_id(&recording->tracker, arrival->subject, event->tid, marker.time);
    marker.stack = stack.stack;
    marker.flags = stack.flags;
    journal_add(&recording->journal, &(struct record){RECORD_MARKER, .marker = marker});
    return true;
}

static bool take_counter(const struct arrival *arrival)
{
    struct recording *recording = arrival->recording;
    struct cursor *fields = &arrival->event->fields;
    struct record record = {RECORD_COUNTER, .counter = {.time = arrival->event->time,
                                                        .process = arrival->subject->id,
                                                        .value = cursor_u64(fields)}};
    record.counter.name = channel_event_text(fields, CHANNEL_NAME_LIMIT);
    record.counter.unit = channel_event_text(fields, CHANNEL_NAME_LIMIT);
    if (fields->failed)
        return false;
    if (recording->phase == RECORDING_SAMPLING)
        journal_add(&recording->journal, &record);
    else
        roster_keep(&recording->inbox.paused, &record);
    return true;
}

void event_resume_counters(struct recording *recording, uint64_t time)
{
    struct journal *journal = &recording->journal;
    map_each (entry, &recording->inbox.paused.lists[ROSTER_COUNTERS]) {
        struct record *record = entry->pointer;
        record->counter.time = MIN(time, recording->counted_time);
        if (map_get(&journal->roster.lists[ROSTER_PROCESSES], record->counter.process))
            journal_add(journal, record);
    }
    roster_free(&recording->inbox.paused);
}

static bool take_thread_name(const struct arrival *arrival)
{
    struct program_event *event = arrival->event;
    const char *name = channel_event_text(&event->fields, CHANNEL_NAME_LIMIT);
    if (!event->fields.failed)
        tracker_name_inner_thread(&arrival->recording->tracker, arrival->subject, event->tid, name);
    return !event->fields.failed;
}

static bool take_order(const struct arrival *arrival)
{
    static const enum steering_action actions[] = {
        [CHANNEL_START] = STEERING_START,
        [CHANNEL_STOP] = STEERING_STOP,
        [CHANNEL_CLEAR] = STEERING_CLEAR,
        [CHANNEL_SAVE] = STEERING_SNAPSHOT,
    };
    struct program_event *event = arrival->event;
    uint32_t action = cursor_u32(&event->fields);
    const char *path = channel_event_text(&event->fields, CHANNEL_TEXT_LIMIT);
    if (event->fields.failed || action >= COUNT_OF(actions))
        return false;
    if (action == CHANNEL_SAVE)
        inbox_await_snapshot(arrival->recording);
    recording_steer(arrival->recording,
                    &(struct steering_order){actions[action], event->time, path,
                                             arrival->subject->process.pid, -1});
    helm_reach(arrival->recording, event->time);
    return true;
}

static const struct {
    enum channel_type type;
    bool (*take)(const struct arrival *arrival);
} handlers[] = {
    {CHANNEL_MARKER, take_marker},
    {CHANNEL_COUNTER, take_counter},
    {CHANNEL_THREAD_NAME, take_thread_name},
    {CHANNEL_ORDER, take_order},
};

bool event_handle(struct recording *recording, struct subject *subject, struct program_event *event,
                  uint64_t round)
{
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (handlers[i].type == event->type)
            return handlers[i].take(&(struct arrival){recording, subject, event, round});
    }
    return true;
}

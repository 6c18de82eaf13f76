#include "record/event_handlers.h"

#include "record/recording.h"
#include "record/steering.h"
#include "record/thread_names.h"

/* Notes last for the whole recording, and a program may send any number. */
#define NOTE_LIMIT 1000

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
    struct thread *thread =
        tracker_inner_thread(&arrival->recording->tracker, arrival->subject, event->tid);
    if (thread && !event->fields.failed)
        thread_names_from_program(thread, name);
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

static bool is_known_kind(uint64_t kind)
{
    return kind && kind < ACTIVITY_KIND_LIMIT;
}

static bool take_activity(const struct arrival *arrival)
{
    struct program_event *event = arrival->event;
    struct journal *journal = &arrival->recording->journal;
    struct subject *subject = arrival->subject;
    struct channel_activity sent = {0};
    cursor_copy(&event->fields, &sent, sizeof sent);
    struct activity_record record = {
        .time = sent.start ? MIN(sent.start, event->time)
                           : event->time - MIN(sent.duration, event->time),
        .process = subject->id,
        .kind = sent.kind,
        .count = sent.count,
        .duration = sent.duration,
        .bytes = sent.bytes,
        .address = sent.address,
    };
    record.name = channel_event_text(&event->fields, CHANNEL_TEXT_LIMIT);
    record.detail = channel_event_text(&event->fields, CHANNEL_TEXT_LIMIT);
    if (event->fields.failed || !is_known_kind(sent.kind))
        return false;
    if (!journal_wants_activity(journal, &record))
        return true;
    if (sent.path) {
        struct activity_stack stack = activity_paths_stack(&subject->paths, journal, sent.path);
        record.stack = stack.id;
        record.flags = stack.flags;
    } else {
        struct stack_memo stack = stack_of(arrival);
        record.stack = stack.stack;
        record.flags = stack.flags;
    }
    record.thread = tracker_inner_thread_id(&arrival->recording->tracker, subject,
                                            sent.tid ? sent.tid : event->tid, record.time);
    journal_add(journal, &(struct record){RECORD_ACTIVITY, .activity = record});
    return true;
}

static bool take_coverage(const struct arrival *arrival)
{
    struct cursor *fields = &arrival->event->fields;
    struct coverage_record record = {.process = arrival->subject->id, .kind = cursor_u32(fields)};
    record.flags = cursor_u32(fields);
    record.method = channel_event_text(fields, CHANNEL_TEXT_LIMIT);
    if (fields->failed || !is_known_kind(record.kind))
        return false;
    journal_add(&arrival->recording->journal,
                &(struct record){RECORD_COVERAGE, .coverage = record});
    return true;
}

static bool take_function(const struct arrival *arrival)
{
    struct cursor *fields = &arrival->event->fields;
    struct channel_function sent = {0};
    cursor_copy(fields, &sent, sizeof sent);
    struct source_function function = {
        .line = sent.line,
        .flags = (sent.flags & CHANNEL_FUNCTION_MANAGED ? FUNCTION_MANAGED : 0) |
                 (sent.flags & CHANNEL_FUNCTION_GENERATED ? FUNCTION_GENERATED : 0)};
    function.name = channel_event_text(fields, CHANNEL_TEXT_LIMIT);
    function.signature = channel_event_text(fields, CHANNEL_TEXT_LIMIT);
    function.module = channel_event_text(fields, CHANNEL_TEXT_LIMIT);
    function.file = channel_event_text(fields, CHANNEL_TEXT_LIMIT);
    return !fields->failed &&
           activity_paths_add_function(&arrival->subject->paths, sent.number, &function);
}

static bool take_path(const struct arrival *arrival)
{
    struct cursor *fields = &arrival->event->fields;
    struct channel_path path = {0};
    cursor_copy(fields, &path, sizeof path);
    return !fields->failed && activity_paths_add(&arrival->subject->paths, &path);
}

static bool take_note(const struct arrival *arrival)
{
    struct cursor *fields = &arrival->event->fields;
    const char *cause = channel_event_text(fields, CHANNEL_TEXT_LIMIT);
    const char *fix = channel_event_text(fields, CHANNEL_TEXT_LIMIT);
    struct journal *journal = &arrival->recording->journal;
    if (fields->failed || journal->catalog.notes.keys.count >= NOTE_LIMIT)
        return false;
    journal_note(journal, cause, fix);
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
    {CHANNEL_ACTIVITY, take_activity},
    {CHANNEL_COVERAGE, take_coverage},
    {CHANNEL_FUNCTION, take_function},
    {CHANNEL_PATH, take_path},
    {CHANNEL_NOTE, take_note},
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

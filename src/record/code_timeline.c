#include "record/code_timeline.h"

#include <string.h>

#include "base/clock.h"
#include "record/subject.h"

/* An event from further ahead has a broken clock, and would wait for ever. */
#define CLOCK_TOLERANCE SECOND

struct waiting_event {
    uint64_t due;
    uint64_t arrival;
    struct code_event event;
};

static bool comes_before(const struct waiting_event *a, const struct waiting_event *b)
{
    return a->due != b->due ? a->due < b->due : a->arrival < b->arrival;
}

static uint64_t due_time(const struct subject *subject, const struct code_event *event)
{
    if (event->flags & CODE_EVENT_UNTIMED)
        return event->since;
    const struct process *process = &subject->process;
    if (event->flags & CODE_EVENT_EXISTING && process->inner_pid == process->pid) {
        uint64_t thread_start = map_get(&subject->thread_starts, event->tid);
        if (thread_start)
            return MIN(thread_start, event->time);
    }
    return event->time;
}

void code_timeline_add(struct subject *subject, const struct code_event *event)
{
    struct code_timeline *timeline = &subject->timeline;
    struct waiting_event added = {due_time(subject, event), timeline->arrivals++, *event};
    if (added.due > subject->polled_at + CLOCK_TOLERANCE && !subject->setting.is_replay)
        added.due = MIN(added.due, clock_now());
    vector_push(&timeline->heap, added);
    struct waiting_event *heap = timeline->heap.items;
    size_t at = timeline->heap.count - 1;
    for (; at && comes_before(&added, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

static void take_code_event(void *context, const struct code_event *event)
{
    code_timeline_add(context, event);
}

struct code_sink code_timeline_sink(struct subject *subject)
{
    return (struct code_sink){take_code_event, subject};
}

static struct waiting_event take_first(struct code_timeline *timeline)
{
    struct waiting_event *heap = timeline->heap.items;
    struct waiting_event first = heap[0];
    size_t count = --timeline->heap.count;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static uint64_t present(const struct subject *subject)
{
    return subject->setting.is_replay ? subject->timeline.time + 1 : clock_now();
}

void code_timeline_unload(struct subject *subject, uint64_t start, uint64_t end, uint64_t time)
{
    struct range old;
    while (range_map_take(&subject->process.code, start, end, &old)) {
        code_locations_end(subject, &old, time ? time : present(subject), false);
        code_release(old.value);
    }
}

void code_timeline_cover(struct subject *subject, uint64_t start, uint64_t end)
{
    for (const struct range *old;
         (old = range_map_next(&subject->process.code, start)) && old->start < end;) {
        start = old->end;
        if (((const struct code *)old->value)->listed_time <= subject->timeline.time)
            code_timeline_unload(subject, old->start, old->end, 0);
    }
}

static bool is_repetition(const struct range *old, const struct code *code)
{
    return old->start == code->address && old->end - old->start == code->size &&
           strcmp(((const struct code *)old->value)->label, code->label) == 0;
}

/*
 * Makes room for a line of a perf map, which has no time. If it takes the place of another, the
 * samples between the two readings may belong to either, and lose their name. False if code whose
 * time is known stands there.
 */
static bool make_room_untimed(struct subject *subject, const struct code_event *event)
{
    struct range_map *map = &subject->process.code;
    struct code *code = event->code;
    uint64_t end = code->address + code->size;
    for (const struct range *old = range_map_next(map, code->address); old && old->start < end;
         old = range_map_next(map, old->end)) {
        if (!((const struct code *)old->value)->untimed)
            return false;
    }
    code->untimed = true;
    code->seen_since = event->since;
    struct range old;
    while (range_map_take(map, code->address, end, &old)) {
        const struct code *replaced = old.value;
        bool in_one_reading = replaced->seen_since == event->since;
        code_locations_end(subject, &old, in_one_reading ? 0 : event->since, true);
        code_release(old.value);
        code->named_from = event->time;
    }
    return true;
}

static void name_code(const struct subject *subject, struct code *code)
{
    vector_each (entry, &subject->runtimes) {
        const struct active_runtime *active = *entry;
        if (active->runtime->name_code && active->runtime->name_code(active->state, code))
            return;
    }
    if (!code->function.file && code->lines.count)
        code->function.file = code->lines.items[0].file;
}

static void load(struct subject *subject, const struct code_event *event, uint64_t due)
{
    struct code *code = event->code;
    struct range range = {code->address, code->address + code->size, code};
    bool untimed = event->flags & CODE_EVENT_UNTIMED;
    bool undated = untimed || event->flags & CODE_EVENT_EXISTING;
    const struct range *old = range_map_find(&subject->process.code, range.start);
    if (range.end <= range.start || (undated && old && is_repetition(old, code)) ||
        (untimed && !make_room_untimed(subject, event))) {
        code_release(code);
        return;
    }
    if (!code->kind && !(code->flags & CODE_DESCRIBED)) {
        /* A runtime says what is a compilation; the source, whether it has been told of before. */
        uint32_t uncounted = ~code->flags & CODE_COUNTED;
        name_code(subject, code);
        code->flags &= ~uncounted;
    }
    code->load_time = untimed ? event->time : due;
    code->listed_time = event->flags & CODE_EVENT_EXISTING ? event->time : 0;
    code_timeline_unload(subject, range.start, range.end, MAX(due, 1));
    range_map_insert(&subject->process.code, range);
    bool start_unknown = untimed || (undated && due == event->time);
    code_locations_begin(subject, &range, start_unknown ? code->named_from : due);
}

static void move(struct subject *subject, const struct code_event *event, uint64_t due)
{
    struct range_map *map = &subject->process.code;
    const struct range *found = range_map_find(map, event->address);
    if (!found || found->start != event->address) {
        code_timeline_unload(subject, event->destination, event->destination + MAX(event->size, 1),
                             due);
        return;
    }
    struct range from = *found;
    struct range to = {event->destination, event->destination + (from.end - from.start),
                       from.value};
    if (to.end <= to.start || to.start == from.start)
        return;
    bool overlaps = to.start < from.end && from.start < to.end;
    if (event->flags & CODE_EVENT_LINGERS && !overlaps)
        code_retain(from.value);
    else
        range_map_take(map, from.start, from.end, &from);
    code_timeline_unload(subject, to.start, to.end, due);
    range_map_insert(map, to);
    code_locations_move(subject, &to, due);
}

void code_timeline_advance(struct subject *subject, uint64_t time)
{
    struct code_timeline *timeline = &subject->timeline;
    timeline->time = MAX(timeline->time, time);
    while (timeline->heap.count && timeline->heap.items[0].due <= time) {
        struct waiting_event next = take_first(timeline);
        const struct code_event *event = &next.event;
        timeline->changed_at = MAX(timeline->changed_at, next.due);
        switch (event->kind) {
        case CODE_LOADED:
            load(subject, event, next.due);
            break;
        case CODE_MOVED:
            move(subject, event, next.due);
            break;
        case CODE_UNLOADED:
            /* Messages were dropped, which may have changed any tag too. */
            if (event->size == UINT64_MAX)
                thread_tags_free(&subject->tags);
            code_timeline_unload(subject, event->address,
                                 event->address + MIN(event->size, UINT64_MAX - event->address),
                                 next.due);
            break;
        case CODE_NAME_MADE:
        case CODE_NAME_FREED:
        case CODE_LABELS_JUMPED:
            label_names_take(&subject->labels, subject->journal, event);
            break;
        case CODE_TAGS_SET:
            thread_tags_take(&subject->tags, event);
            break;
        }
    }
}

const char *code_timeline_tags_ahead(const struct code_timeline *timeline, uint32_t tid,
                                     uint64_t time)
{
    const struct waiting_event *last = NULL;
    vector_each (waiting, &timeline->heap) {
        if (waiting->event.kind == CODE_TAGS_SET && waiting->event.tid == tid &&
            waiting->due <= time && (!last || comes_before(last, waiting)))
            last = waiting;
    }
    return last ? last->event.text : NULL;
}

void code_timeline_free(struct code_timeline *timeline)
{
    vector_each (waiting, &timeline->heap) {
        if (waiting->event.kind == CODE_LOADED || waiting->event.kind == CODE_NAME_MADE)
            code_release(waiting->event.code);
        free(waiting->event.text);
    }
    vector_free(&timeline->heap);
}

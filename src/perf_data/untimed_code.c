#include "perf_data/untimed_code.h"

#include "record/subject.h"

/* Here, an event's `time` is its place in the file, from 1. */

static void load(struct subject *subject, struct code *code, uint64_t time)
{
    struct code_event event = {.kind = CODE_LOADED,
                               .flags = CODE_EVENT_UNTIMED,
                               .time = time,
                               .since = time,
                               .code = code,
                               .address = code->address,
                               .size = code->size};
    code_timeline_add(subject, &event);
}

void untimed_code_name_again(struct subject *subject, uint64_t start, uint64_t end, uint64_t time)
{
    for (const struct range *range;
         (range = range_map_next(&subject->process.code, start)) && range->start < end;) {
        const struct code *code = range->value;
        start = range->end;
        if (code->untimed && code->flags & CODE_BYTECODE) {
            struct code *again =
                code_new(code->address, code->size, code->label, strlen(code->label));
            again->named_from = code->named_from;
            load(subject, again, time);
            code_timeline_unload(subject, range->start, range->end, 0);
        }
    }
}

static int compare_addresses(const void *left, const void *right)
{
    const struct code_event *a = left;
    const struct code_event *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->time, b->time);
}

static int compare_latest_first(const void *left, const void *right)
{
    return COMPARE(((const struct code_event *)right)->time,
                   ((const struct code_event *)left)->time);
}

/* How many overlap from the first on. `agree` says whether they have one name. */
static size_t count_overlaps(const struct code_event *events, size_t limit, bool *agree)
{
    uint64_t end = events->address + events->size;
    size_t count = 1;
    *agree = events->code != NULL;
    for (; count < limit && events[count].address < end; count++) {
        const struct code *code = events[count].code;
        *agree = *agree && code && strcmp(code->label, events->code->label) == 0;
        end = MAX(end, events[count].address + events[count].size);
    }
    return count;
}

/* Those that no later entry overlaps. */
static void keep_last_names(struct untimed_code *untimed, struct code_event *events, size_t count)
{
    struct range_map covered = {0};
    qsort(events, count, sizeof *events, compare_latest_first);
    for (struct code_event *event = events; event < events + count; event++) {
        struct range range = {event->address, event->address + event->size, event};
        if (range.end <= range.start)
            continue;
        bool is_last = event->code != NULL;
        for (struct range later; range_map_take(&covered, range.start, range.end, &later);) {
            range = (struct range){MIN(range.start, later.start), MAX(range.end, later.end), event};
            is_last = false;
        }
        range_map_insert(&covered, range);
        if (is_last) {
            code_retain(event->code);
            vector_push(&untimed->waiting, *event);
        }
    }
    range_map_free(&covered);
}

static bool is_wanted(const struct subject *subject, uint64_t address, bool has_dump)
{
    const struct mapping *mapping = process_locate(&subject->process, address).mapping;
    return !mapping || !(has_dump || mapping->image->binary || mapping->image->trouble);
}

size_t untimed_code_take(struct untimed_code *untimed, struct jit_file *file,
                         struct subject *subject, bool has_dump, uint64_t time)
{
    /* Code that has moved has no entry at its destination, but still disputes it. */
    vector_each (event, &file->events) {
        event->time = event - file->events.items + 1;
        event->address = event->code ? event->code->address : event->destination;
        event->size = event->code ? event->code->size : event->size;
    }
    vector_sort(&file->events, compare_addresses);
    if (!has_dump)
        untimed_code_free(untimed);
    size_t disputed = 0;
    for (size_t at = 0, count; at < file->events.count; at += count) {
        struct code_event *first = &file->events.items[at];
        bool agree;
        count = count_overlaps(first, file->events.count - at, &agree);
        if (!is_wanted(subject, first->address, has_dump))
            continue;
        if (agree && has_dump)
            first->code->flags &= ~CODE_COUNTED;
        else if (agree)
            map_put(&untimed->ordinals, first->address, first->time);
        if (agree) {
            load(subject, code_retain(first->code), time);
        } else if (!has_dump) {
            keep_last_names(untimed, first, count);
            disputed += count;
        }
    }
    vector_sort(&untimed->waiting, compare_latest_first);
    return disputed;
}

void untimed_code_see_frames(struct untimed_code *untimed, struct subject *subject,
                             const struct frame *frames, size_t count, uint64_t time)
{
    for (size_t i = 0; i < count && untimed->waiting.count; i++) {
        const struct code *code = frames[i].code;
        /* Bytecode moves unannounced, and so proves nothing. */
        if (!code || !code->untimed || code->flags & CODE_BYTECODE)
            continue;
        uint64_t ordinal = map_get(&untimed->ordinals, code->address);
        while (untimed->waiting.count && vector_last(&untimed->waiting).time < ordinal) {
            struct code *proven = untimed->waiting.items[--untimed->waiting.count].code;
            proven->named_from = time + 1;
            load(subject, proven, time + 1);
        }
    }
}

void untimed_code_free(struct untimed_code *untimed)
{
    vector_each (event, &untimed->waiting)
        code_release(event->code);
    vector_free(&untimed->waiting);
    map_free(&untimed->ordinals);
}

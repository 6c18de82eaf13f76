#include "record/journal.h"

#include <string.h>

#include "base/capped.h"
#include "base/clock.h"
#include "base/file.h"
#include "naming/code_keeping.h"

/* These keep the tables to about 40 MB. A new segment costs writing its names and code again. */
#define SEGMENT_STACKS 650000
#define SEGMENT_LOCATIONS 300000
#define SEGMENT_FUNCTIONS 100000
#define SEGMENT_PROBLEMS 10000
#define BATCH_BYTES (4 * MIB)
#define REQUESTS_WORTH_WAKING 256

/* Above a native location's id stands the count of its first samples. */
#define ONE_SAMPLE (UINT64_C(1) << 32)

void journal_init(struct journal *journal)
{
    *journal = (struct journal){0};
    catalog_init(&journal->catalog, CATALOG_ODD);
}

static void add_samples(struct journal *journal, struct record record)
{
    struct sample_record *sample = &record.sample;
    struct sample_run rest = {sample->time, 1 + sample->repeats,
                              sample->period ? sample->period : journal->period};
    for (struct sample_run part; pauses_next_part(&journal->pauses, &rest, &part);) {
        sample->time = part.time;
        sample->repeats = part.count - 1;
        catalog_add(&journal->catalog, &record);
    }
}

void journal_add(struct journal *journal, const struct record *record)
{
    if (record->type == RECORD_SAMPLE) {
        add_samples(journal, *record);
    } else if (record->type != RECORD_LOST ||
               !pauses_contain(&journal->pauses, record->lost.time)) {
        roster_keep(&journal->roster, record);
        catalog_add(&journal->catalog, record);
    }
}

void journal_note(struct journal *journal, const char *cause, const char *fix)
{
    catalog_problem(&journal->catalog, &(struct problem){PROBLEM_NOTE, cause, fix});
}

uint32_t journal_problem(struct journal *journal, const struct problem *problem)
{
    uint32_t id = problem ? map_get(&journal->problems, (uintptr_t)problem) : 0;
    if (problem && !id) {
        id = catalog_problem(&journal->catalog, problem);
        map_put(&journal->problems, (uintptr_t)problem, id);
    }
    return id;
}

uint32_t journal_new_location(struct journal *journal)
{
    return ++journal->location_count;
}

uint32_t journal_native_location(struct journal *journal, const struct image *image,
                                 uint64_t address, bool innermost)
{
    size_t number = image ? image->number : 0;
    if (number >= journal->native_locations.count)
        vector_resize(&journal->native_locations, number + 1);
    struct map *locations = &journal->native_locations.items[number];
    uint64_t entry = map_get(locations, address);
    bool counts =
        image && innermost && journal->with_code && entry < SAMPLES_TO_BE_HOT * ONE_SAMPLE;
    if (entry && !counts)
        return (uint32_t)entry;

    struct native_request request = {
        .address = address,
        .image = image,
        .runtime = image ? image->runtime : NULL,
        .location = entry ? 0 : journal_new_location(journal),
        .samples = counts ? code_keeping_news(entry / ONE_SAMPLE + 1) : 0,
    };
    if (request.location || request.samples)
        vector_push(&journal->parcel.requests, request);
    journal->has_new_image |= locations->count == 0;
    entry += request.location + (counts ? ONE_SAMPLE : 0);
    map_put(locations, address, entry);
    return (uint32_t)entry;
}

uint32_t journal_native_part(struct journal *journal, const struct image *image, uint64_t address,
                             struct native_part part)
{
    uint64_t key[] = {image->number, address, part.from_site, part.until_site};
    bool added;
    uint32_t number = interner_add(&journal->part_keys, key, sizeof key, &added);
    if (added) {
        struct native_request request = {.address = address,
                                         .image = image,
                                         .runtime = image->runtime,
                                         .location = journal_new_location(journal),
                                         .part = part};
        vector_push(&journal->parcel.requests, request);
        vector_push(&journal->part_locations, request.location);
    }
    return journal->part_locations.items[number - 1];
}

void journal_source(struct journal *journal, const struct process *process, const char *path)
{
    if (!source_keeping_covers(journal->sources, path) ||
        journal->source_paths.keys.count > SOURCE_FILE_LIMIT)
        return;
    bool added;
    interner_add(&journal->source_paths, path, strlen(path), &added);
    if (!added)
        return;
    uint64_t started = clock_read(CLOCK_REALTIME) - clock_now() + process->exec_time;
    vector_push(&journal->parcel.sources,
                (struct source_request){text_copy(path), file_view_of(process), started});
}

uint32_t journal_stack(struct journal *journal, struct stack_path *last, size_t kept,
                       struct id_list locations)
{
    size_t reusable = last->segment == journal->segment ? last->nodes.count : 0;
    size_t depth = kept;
    const uint32_t *location = locations.items;
    size_t left = locations.count;
    for (; left && depth < reusable && last->nodes.items[depth].location == *location;
         left--, location++)
        depth++;
    last->nodes.count = depth;
    last->segment = journal->segment;

    uint32_t stack = depth ? last->nodes.items[depth - 1].stack : 0;
    for (uint32_t known; left && (known = stack_table_find(&journal->stacks, stack, *location));
         left--) {
        stack = known;
        vector_push(&last->nodes, (struct stack_node){*location++, stack});
    }
    struct stack_record record = {stack_table_count(&journal->stacks) + 1, stack, {location, left}};
    if (left)
        journal_add(journal, &(struct record){RECORD_STACK, .stack = record});
    for (; left; left--) {
        if (stack)
            vector_push(&journal->parcel.neighbours,
                        (struct neighbours){vector_last(&last->nodes).location, *location});
        stack = stack_table_add(&journal->stacks, stack, *location);
        vector_push(&last->nodes, (struct stack_node){*location++, stack});
    }
    return stack;
}

uint32_t journal_extend_stack(struct journal *journal, uint32_t parent, uint32_t location)
{
    uint32_t stack = stack_table_find(&journal->stacks, parent, location);
    if (stack)
        return stack;
    stack = stack_table_add(&journal->stacks, parent, location);
    journal_add(journal, &(struct record){RECORD_STACK, .stack = {stack, parent, {&location, 1}}});
    return stack;
}

bool journal_wants_activity(const struct journal *journal, const struct activity_record *activity)
{
    switch (activity->kind) {
    case ACTIVITY_HEAP_SHOT:
    case ACTIVITY_HEAP_TYPE:
    case ACTIVITY_HEAP_HOLDER:
    case ACTIVITY_FREE: /* or its block would pass for a leak */
        return true;
    default:
        return !pauses_contain(&journal->pauses, sum_capped(activity->time, activity->duration));
    }
}

static void send_parcel(struct journal *journal)
{
    journal->has_new_image = false;
    if (journal->scribe) {
        scribe_send(journal->scribe, &journal->parcel);
        return;
    }
    parcel_free(&journal->parcel);
}

void journal_send_requests(struct journal *journal)
{
    /* The first names of a library are the slow ones, and should not wait for the end. */
    if (journal->parcel.sources.count ||
        journal->parcel.requests.count >= (journal->has_new_image ? 1 : REQUESTS_WORTH_WAKING))
        send_parcel(journal);
}

/* The scribe knows a segment's size, but may be far behind: hence the limit before compression. */
static bool has_had_its_share(const struct journal *journal)
{
    /* Nothing is gained by ending one that holds little more than every segment must. */
    return journal->ring_size && journal->segment_bytes > 2 * journal->restated_bytes &&
           (scribe_segment_is_full(journal->scribe, journal->segment) ||
            journal->segment_bytes > journal->ring_size);
}

bool journal_segment_is_full(const struct journal *journal)
{
    return stack_table_count(&journal->stacks) > SEGMENT_STACKS ||
           journal->location_count > SEGMENT_LOCATIONS ||
           journal->catalog.functions.keys.count > SEGMENT_FUNCTIONS ||
           journal->catalog.problems.keys.count > SEGMENT_PROBLEMS || has_had_its_share(journal);
}

static void forget_segment(struct journal *journal)
{
    stack_table_free(&journal->stacks);
    map_free(&journal->problems);
    vector_each (locations, &journal->native_locations)
        map_free(locations);
    interner_free(&journal->part_keys);
    interner_free(&journal->source_paths);
    vector_free(&journal->part_locations);
    journal->location_count = 0;
    journal->segment_bytes = 0;
    journal->segment++;
}

void journal_flush(struct journal *journal, const struct errand *errand)
{
    journal->segment_bytes += batch_size(journal->catalog.batch);
    journal->parcel.batch = catalog_take_batch(&journal->catalog);
    journal->parcel.errand = *errand;
    send_parcel(journal);
    if (errand_starts_segment(errand->kind)) {
        forget_segment(journal);
        catalog_begin_segment(&journal->catalog);
        roster_restate(&journal->roster, journal->catalog.batch);
        journal->restated_bytes = batch_size(journal->catalog.batch);
    }
}

bool journal_is_full(const struct journal *journal)
{
    size_t limit = journal->ring_size ? journal->ring_size / SEGMENTS_IN_RING : BATCH_BYTES;
    return journal_segment_is_full(journal) ||
           batch_size(journal->catalog.batch) > MIN(limit, BATCH_BYTES);
}

void journal_free(struct journal *journal)
{
    forget_segment(journal);
    vector_free(&journal->native_locations);
    parcel_free(&journal->parcel);
    roster_free(&journal->roster);
    catalog_free(&journal->catalog);
}

#include "output/export/firefox.h"

#include <string.h>

#include "output/export/firefox_thread.h"
#include "query/counters.h"
#include "query/markers.h"

/* The viewer upgrades every earlier version of both. */
#define GECKO_VERSION 29
#define PROCESSED_VERSION 48
/* It has a byte for a category. The markers of any further ones share the first. */
#define CATEGORY_LIMIT 200
/* With more samples than it can hold, a run of equal ones stays one. */
#define SPREAD_LIMIT 20000000

struct writer {
    struct json json;
    const struct selection *selection;
    struct markers markers;
    struct counters counters;
    struct interner categories;
    VECTOR(struct firefox_thread) threads;
    struct map thread_places;  /* by the profile's thread, from 1 */
    struct map process_places; /* of a thread of each process, from 1 */
};

static const char *const tier_colours[TIER_COUNT] = {
    [TIER_UNKNOWN] = "grey",           [TIER_NATIVE] = "blue",
    [TIER_KERNEL] = "orange",          [TIER_INTERPRETER] = "red",
    [TIER_BASELINE] = "yellow",        [TIER_OPTIMISED] = "green",
    [TIER_PRECOMPILED] = "lightgreen", [TIER_JIT] = "green",
    [TIER_RUNTIME] = "lightblue",      [TIER_GC] = "brown",
    [TIER_COMPILER] = "purple",
};

static struct firefox_thread *find_thread(struct writer *writer, uint32_t index)
{
    const struct profile *profile = writer->selection->profile;
    if (!map_get(&writer->thread_places, index)) {
        const struct profile_thread *thread = &profile->threads.items[index];
        vector_push(&writer->threads, (struct firefox_thread){.index = index});
        map_put(&writer->thread_places, index, writer->threads.count);
        if (!map_get(&writer->process_places, thread->process) ||
            thread->tid == profile->processes.items[thread->process].pid)
            map_put(&writer->process_places, thread->process, writer->threads.count);
    }
    return &writer->threads.items[map_get(&writer->thread_places, index) - 1];
}

static uint32_t find_category(struct writer *writer, const char *name)
{
    uint32_t number = interner_find(&writer->categories, name, strlen(name));
    if (!number && *name && writer->categories.keys.count < CATEGORY_LIMIT)
        number = interner_add_text(&writer->categories, name);
    return number ? number - 1 : TIER_UNKNOWN;
}

static void gather(struct writer *writer)
{
    const struct profile *profile = writer->selection->profile;
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        find_category(writer, tier_name(tier));
    CLEANUP(selected_runs_free) struct selected_runs runs;
    selected_runs_find(writer->selection, &runs);
    vector_each (run, &runs.all) {
        struct firefox_thread *thread = find_thread(writer, run->thread);
        vector_push(&thread->runs, *run);
    }
    markers_make(writer->selection, true, &writer->markers);
    vector_each (marker, &writer->markers.all) {
        struct firefox_thread *thread =
            find_thread(writer, profile->contexts.items[marker->context].thread);
        vector_push(&thread->markers,
                    (struct firefox_marker){marker, find_category(writer, marker->category)});
    }
    counters_make(writer->selection, &writer->counters);
}

static void write_texts(struct json *json, const char *key, const char *const *texts)
{
    json_open_list(json, key);
    for (; *texts; texts++)
        json_text(json, NULL, *texts);
    json_close_list(json);
}

static void write_categories(struct writer *writer)
{
    struct json *json = &writer->json;
    json_open_list(json, "categories");
    for (size_t i = 0; i < writer->categories.keys.count; i++) {
        json_open_object(json, NULL);
        json_text(json, "name", interner_text(&writer->categories, i + 1));
        json_text(json, "color", i < TIER_COUNT ? tier_colours[i] : "magenta");
        write_texts(json, "subcategories", (const char *const[]){"Other", NULL});
        json_close_object(json);
    }
    json_close_list(json);
}

static void write_marker_schema(struct json *json)
{
    json_open_list(json, "markerSchema");
    json_open_object(json, NULL);
    json_text(json, "name", FIREFOX_MARKER_TYPE);
    json_text(json, "chartLabel", "{marker.data.name}");
    json_text(json, "tableLabel", "{marker.data.name}");
    write_texts(json, "display", (const char *const[]){"marker-chart", "marker-table", NULL});
    json_open_list(json, "data");
    json_open_object(json, NULL);
    json_text(json, "key", "name");
    json_text(json, "label", "Details");
    json_text(json, "format", "string");
    json_bool(json, "searchable", true);
    json_close_object(json);
    json_close_list(json);
    json_close_object(json);
    json_close_list(json);
}

/* For reading the file back. */
static void write_event(struct json *json, const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    bool is_amount = selection->weighs_by_period || !selection->profile->duration;
    json_open_object(json, "jitsight");
    json_text(json, "event", event->name);
    json_text(json, "unit", event->unit);
    json_number(json, "period", selection->weighs_by_period ? 1 : event->period);
    json_number(json, "flags", event->flags | (is_amount ? EVENT_IS_AMOUNT : 0));
    json_close_object(json);
}

static void write_meta(struct writer *writer)
{
    struct json *json = &writer->json;
    const struct profile_run *run = writer->selection->profile->runs.items;
    const struct profile_event *event = selection_event(writer->selection);
    bool has_interval = profile_event_counts_time(event) && event->period >= MICROSECOND;
    json_open_object(json, "meta");
    json_number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_number(json, "version", GECKO_VERSION);
    json_text(json, "product", *run->command ? run->command : "jitsight");
    firefox_write_time(json, "interval", has_interval ? event->period : MILLISECOND);
    json_number(json, "startTime", run->wall_time / MILLISECOND);
    json_number(json, "processType", 0);
    json_number(json, "stackwalk", 0);
    json_bool(json, "symbolicated", true);
    json_bool(json, "sourceCodeIsNotOnSearchfox", true);
    json_open_object(json, "sampleUnits");
    json_text(json, "time", "ms");
    json_text(json, "eventDelay", "ms");
    json_text(json, "threadCPUDelta", "ns");
    json_close_object(json);
    write_event(json, writer->selection);
    write_categories(writer);
    write_marker_schema(json);
    json_close_object(json);
}

/* The format has a counter's changes. The viewer adds up those of memory, and shows others as
 * rates. */
static void write_counter(struct json *json, const struct counter *counter, size_t thread)
{
    json_open_object(json, NULL);
    json_text(json, "name", counter->name);
    json_text(json, "category", strcmp(counter->unit, "bytes") == 0 ? "Memory" : "Other");
    json_text(json, "description", counter->name);
    json_text(json, "unit", counter->unit);
    firefox_write_pid(json, counter->process);
    json_number(json, "mainThreadIndex", thread);
    json_open_object(json, "samples");
    json_open_list(json, "time");
    vector_each (point, &counter->series)
        firefox_write_time(json, NULL, point->time);
    json_close_list(json);
    json_open_list(json, "count");
    uint64_t last = 0;
    vector_each (point, &counter->series) {
        json_signed(json, NULL, (int64_t)((uint64_t)point->value - last));
        last = point->value;
    }
    json_close_list(json);
    json_number(json, "length", counter->series.count);
    json_close_object(json);
    json_close_object(json);
}

/* A counter hangs on a thread, so a process that has none here has no counters. */
static void write_counters(struct writer *writer)
{
    json_open_list(&writer->json, "counters");
    vector_each (counter, &writer->counters.all) {
        size_t place = map_get(&writer->process_places,
                               counter->process - writer->selection->profile->processes.items);
        if (place)
            write_counter(&writer->json, counter, place - 1);
    }
    json_close_list(&writer->json);
}

static void writer_free(struct writer *writer)
{
    vector_each (thread, &writer->threads) {
        vector_free(&thread->runs);
        vector_free(&thread->markers);
    }
    vector_free(&writer->threads);
    markers_free(&writer->markers);
    counters_free(&writer->counters);
    interner_free(&writer->categories);
    map_free(&writer->thread_places);
    map_free(&writer->process_places);
}

static void write_firefox(FILE *out, struct view *view, const struct export_options *options)
{
    (void)options;
    CLEANUP(writer_free) struct writer writer = {.json.out = out, .selection = view->selection};
    struct json *json = &writer.json;
    gather(&writer);
    json_open_object(json, NULL);
    write_meta(&writer);
    write_texts(json, "libs", (const char *const[]){NULL});
    json_open_list(json, "threads");
    for (size_t i = 0; i < writer.threads.count && !ferror(out); i++)
        firefox_thread_write(json, writer.selection, &writer.threads.items[i],
                             writer.selection->totals.samples <= SPREAD_LIMIT);
    json_close_list(json);
    write_counters(&writer);
    json_close_object(json);
}

static struct error *check_firefox(const struct view *view, const struct export_options *options)
{
    if (view->selection->query->by != BY_FUNCTION)
        return error_with_fix(error_new("Firefox's frames are functions, with lines and tiers"),
                              "Leave out --by.");
    return exporter_check_samples(view, options);
}

const struct exporter firefox_exporter = {
    .name = "firefox", .check = check_firefox, .write = write_firefox};

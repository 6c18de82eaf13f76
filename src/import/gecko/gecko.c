#include "import/gecko/gecko.h"

#include "base/units.h"
#include "import/gecko/reading.h"

/* Firefox 115 writes the first. */
#define OLDEST_VERSION 27
#define NEWEST_VERSION 36
/* A process's first entry follows the start of its profiler by milliseconds. */
#define LONGEST_START (2 * SECOND)
#define SAVE_FIX                                                                              \
    "Use `jitsight record -- firefox`, or the file that MOZ_PROFILER_SHUTDOWN makes Firefox " \
    "write."

struct processes {
    VECTOR(const struct json_value *) all; /* the parent first */
};

static void processes_free(struct processes *processes)
{
    vector_free(&processes->all);
}

/* In a profile with many libraries, their list fills the head. */
static bool recognise(struct cursor head)
{
    return json_head_has_key(head, "preprocessedProfileVersion") ||
           (json_head_has_key(head, "libs") && json_head_has_key(head, "breakpadId")) ||
           (json_head_has_key(head, "meta") && json_head_has_key(head, "stackwalk"));
}

static struct error *check_version(const char *name, const struct json_value *meta)
{
    uint32_t version = gecko_small_number(json_get(meta, "version"));
    if (json_get(meta, "preprocessedProfileVersion"))
        return error_with_fix(
            error_new("'%s' is a processed Firefox profile (version %u), the form that "
                      "profiler.firefox.com and samply save; of those we read only our own",
                      name, gecko_small_number(json_get(meta, "preprocessedProfileVersion"))),
            SAVE_FIX);
    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        return error_with_fix(
            error_new("'%s' is a Gecko profile of version %u, and we read %d to %d", name, version,
                      OLDEST_VERSION, NEWEST_VERSION),
            version < OLDEST_VERSION ? "Take it with Firefox 115 or later." : "Update jitsight.");
    return NULL;
}

static uint64_t find_date(const struct json_value *meta)
{
    return json_to_count(json_get(meta, "startTime"), MILLISECOND);
}

/* Older profiles have only dates, which then serve as the clock. */
static uint64_t find_start(const struct json_value *meta)
{
    const struct json_value *start =
        json_get(meta, "startTimeAsClockMonotonicNanosecondsSinceBoot");
    return start ? json_to_count(start, 1) : find_date(meta);
}

static void add_run(struct gecko_reading *reading, const struct json_value *meta)
{
    uint64_t wait = json_to_count(json_get(meta, "profilingStartTime"), MILLISECOND);
    builder_run(reading->builder, reading->is_export ? "exported" : "Gecko",
                json_to_text(json_get(meta, "product")), sum_capped(find_start(meta), wait),
                find_date(meta) ? sum_capped(find_date(meta), wait) : 0);
}

static void add_events(struct gecko_reading *reading, const struct json_value *meta)
{
    const struct json_value *exported = json_get(meta, "jitsight");
    if (reading->is_export) {
        reading->exported_event =
            (struct event_record){.name = json_to_text(json_get(exported, "event")),
                                  .unit = json_to_text(json_get(exported, "unit")),
                                  .period = json_to_count(json_get(exported, "period"), 1),
                                  .flags = json_to_count(json_get(exported, "flags"), 1)};
        reading->exported_event.id = builder_event(reading->builder, &reading->exported_event);
        return;
    }
    struct event_record event = {0, "cpu", "nanoseconds", reading->interval, EVENT_SEES_KERNEL};
    reading->cpu_event = builder_event(reading->builder, &event);
    event.name = "wall";
    reading->wall_event = builder_event(reading->builder, &event);
}

/* A processed profile has its pids as texts. */
static uint32_t find_id(const struct json_value *owner, const char *key)
{
    const struct json_value *id = json_get(owner, key);
    return json_is(id, JSON_TEXT) ? strtoul(id->text, NULL, 10) : gecko_small_number(id);
}

/* Returns its process. */
static uint32_t read_thread(struct gecko_reading *reading, const struct json_value *json)
{
    struct builder *builder = reading->builder;
    const char *name = json_to_text(json_get(json, "name"));
    const char *process_name = json_to_text(json_get(json, "processName"));
    uint32_t pid = find_id(json, "pid");
    struct gecko_thread thread = {
        .json = json,
        .strings = gecko_column_of(json, reading->is_export ? "stringArray" : "stringTable"),
        .process = builder_process(builder, pid, *process_name ? process_name : name)};
    thread.id = builder_thread(builder, pid, find_id(json, "tid"), name);
    gecko_read_samples(reading, &thread);
    gecko_read_markers(reading, &thread);
    gecko_column_free(&thread.strings);
    return thread.process;
}

static void read_process(struct gecko_reading *reading, const struct json_value *json)
{
    reading->meta = json_get(json, "meta");
    reading->start = find_start(reading->meta);
    reading->categories = gecko_column_of(reading->meta, "categories");
    gecko_libraries_enter(&reading->libraries, json_get(json, "libs"));
    uint32_t process = 0;
    json_each (thread, json_get(json, "threads"))
        process = read_thread(reading, thread);
    json_each (counter, json_get(json, "counters")) {
        if (json_get(counter, "pid"))
            process = builder_process(reading->builder, find_id(counter, "pid"), "");
        gecko_read_counter(reading, counter, process);
    }
    struct coverage_record coverage = {process, ACTIVITY_GC, 0, "Firefox's markers"};
    if (process && !reading->is_export)
        builder_add(reading->builder, &(struct record){RECORD_COVERAGE, .coverage = coverage});
    gecko_column_free(&reading->categories);
}

static void warn_of_overflow(struct builder *builder, const struct processes *processes)
{
    uint64_t most = 0;
    vector_each (process, &processes->all) {
        const struct json_value *meta = json_get(*process, "meta");
        const struct json_value *start = json_get(meta, "profilingStartTime");
        uint64_t kept = json_to_count(json_get(meta, "contentEarliestTime"), MILLISECOND);
        if (start)
            most = MAX(most, kept - MIN(kept, json_to_count(start, MILLISECOND)));
    }
    if (most <= LONGEST_START)
        return;
    AUTO_FREE char *cause =
        text_format("Firefox's buffer wrapped, so its profile lacks up to %s at the start",
                    units_time(most).text);
    builder_warn(builder, cause, "Raise MOZ_PROFILER_STARTUP_ENTRIES, or sample less often.");
}

static void warn_of_skipped(const struct gecko_reading *reading)
{
    if (!reading->skipped_samples)
        return;
    AUTO_FREE char *cause = text_format("skipped samples with no time, or a stack that is not in "
                                        "the file's tables: %s",
                                        units_count(reading->skipped_samples).text);
    builder_warn(reading->builder, cause, "Take the profile again.");
}

static struct error *read_profile(const char *name, const struct json_value *root,
                                  struct builder *builder)
{
    const struct json_value *meta = json_get(root, "meta");
    struct gecko_reading reading = {
        .builder = builder,
        .is_export = json_get(meta, "jitsight") &&
                     json_get(json_at(json_get(root, "threads"), 0), "stringArray"),
        .interval = json_to_count(json_get(meta, "interval"), MILLISECOND)};
    if (!reading.is_export)
        TRY(check_version(name, meta));
    if (!reading.interval || !json_is(json_get(root, "threads"), JSON_ARRAY))
        return error_with_fix(
            error_new("'%s' is a Gecko profile without its interval or its threads", name),
            SAVE_FIX);
    add_run(&reading, meta);
    add_events(&reading, meta);
    CLEANUP(processes_free) struct processes processes = {0};
    vector_push(&processes.all, root);
    for (size_t i = 0; i < processes.all.count && !builder->error; i++) {
        read_process(&reading, processes.all.items[i]);
        json_each (child, json_get(processes.all.items[i], "processes"))
            vector_push(&processes.all, child);
    }
    warn_of_overflow(builder, &processes);
    warn_of_skipped(&reading);
    gecko_libraries_free(&reading.libraries);
    return NULL;
}

static struct error *read_gecko(struct source *source, struct builder *builder)
{
    CLEANUP(json_document_free) struct json_document document = {0};
    TRY(json_document_read(source, &document));
    return read_profile(source->name, document.values.items, builder);
}

const struct importer gecko_importer = {
    .is_text = true, .recognise = recognise, .read = read_gecko};

#include "output/export/firefox_thread.h"

#include <inttypes.h>
#include <string.h>

#include "base/capped.h"
#include "output/export/firefox_tables.h"

enum {
    PHASE_INSTANT,
    PHASE_INTERVAL
};

struct writer {
    struct json *json;
    const struct selection *selection;
    const struct firefox_thread *thread;
    struct firefox_tables tables;
    bool spreads;
};

static uint64_t count_rows(const struct writer *writer, const struct selected_run *run)
{
    return writer->spreads && run->spacing ? run->count : 1;
}

static const char *find_weight_type(const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    if (selection->weighs_by_period && profile_event_counts_time(event))
        return "tracing-ms";
    return selection->weighs_by_period && strcmp(event->unit, "bytes") == 0 ? "bytes" : "samples";
}

static uint64_t write_stacks(struct writer *writer)
{
    uint64_t length = 0;
    json_open_list(writer->json, "stack");
    vector_each (run, &writer->thread->runs) {
        uint32_t stack = firefox_tables_stack(&writer->tables,
                                              writer->selection->groups.items[run->group].stack);
        for (uint64_t i = 0; i < count_rows(writer, run); i++, length++)
            json_number(writer->json, NULL, stack);
    }
    json_close_list(writer->json);
    return length;
}

/* The viewer needs times, and in order: samples without any lie a millisecond apart. */
static void write_times(const struct writer *writer)
{
    bool has_times = writer->selection->profile->duration != 0;
    uint64_t time = 0;
    json_open_list(writer->json, "time");
    vector_each (run, &writer->thread->runs) {
        for (uint64_t i = 0; i < count_rows(writer, run); i++) {
            time = MAX(time, sum_capped(run->time, product_capped(i, run->spacing)));
            firefox_write_time(writer->json, NULL, time);
            time += has_times ? 0 : MILLISECOND;
        }
    }
    json_close_list(writer->json);
}

static void write_weights(const struct writer *writer)
{
    const char *type = find_weight_type(writer->selection);
    bool is_time = strcmp(type, "tracing-ms") == 0;
    json_text(writer->json, "weightType", type);
    json_open_list(writer->json, "weight");
    vector_each (run, &writer->thread->runs) {
        uint64_t rows = count_rows(writer, run);
        uint64_t weight =
            rows == run->count ? run->weight : product_capped(run->weight, run->count);
        for (uint64_t i = 0; i < rows; i++) {
            if (is_time)
                firefox_write_time(writer->json, NULL, weight);
            else
                json_number(writer->json, NULL, weight);
        }
    }
    json_close_list(writer->json);
}

/* Without these, the viewer would draw a thread as busy from each sample to the next. */
static void write_cpu_times(const struct writer *writer)
{
    const struct selection *selection = writer->selection;
    const struct profile_event *event = selection_event(selection);
    if (!profile_event_is_sampled(event) || !profile_event_counts_time(event) ||
        !selection->profile->duration)
        return;
    json_open_list(writer->json, "threadCPUDelta");
    vector_each (run, &writer->thread->runs) {
        const struct sample_group *group = &selection->groups.items[run->group];
        bool runs = selection_context(selection, group)->state == THREAD_RUNNING;
        uint64_t rows = count_rows(writer, run);
        for (uint64_t i = 0; i < rows; i++)
            json_number(writer->json, NULL,
                        runs ? product_capped(run->period, run->count / rows) : 0);
    }
    json_close_list(writer->json);
}

static void write_samples(struct writer *writer)
{
    json_open_object(writer->json, "samples");
    json_number(writer->json, "length", write_stacks(writer));
    write_times(writer);
    write_weights(writer);
    write_cpu_times(writer);
    json_close_object(writer->json);
}

static void write_marker_times(struct json *json, const struct firefox_thread *thread)
{
    json_open_list(json, "startTime");
    vector_each (entry, &thread->markers)
        firefox_write_time(json, NULL, entry->marker->time);
    json_close_list(json);
    json_open_list(json, "endTime");
    vector_each (entry, &thread->markers)
        firefox_write_time(json, NULL, sum_capped(entry->marker->time, entry->marker->duration));
    json_close_list(json);
    json_open_list(json, "phase");
    vector_each (entry, &thread->markers)
        json_number(json, NULL, entry->marker->duration ? PHASE_INTERVAL : PHASE_INSTANT);
    json_close_list(json);
}

static void write_markers(struct writer *writer)
{
    struct json *json = writer->json;
    json_open_object(json, "markers");
    json_open_list(json, "name");
    vector_each (entry, &writer->thread->markers)
        json_number(json, NULL, firefox_tables_string(&writer->tables, entry->marker->name));
    json_close_list(json);
    json_open_list(json, "category");
    vector_each (entry, &writer->thread->markers)
        json_number(json, NULL, entry->category);
    json_close_list(json);
    json_open_list(json, "data");
    vector_each (entry, &writer->thread->markers) {
        json_open_object(json, NULL);
        json_text(json, "type", FIREFOX_MARKER_TYPE);
        json_text(json, "name", entry->marker->text);
        json_close_object(json);
    }
    json_close_list(json);
    write_marker_times(json, writer->thread);
    json_number(json, "length", writer->thread->markers.count);
    json_close_object(json);
}

void firefox_write_pid(struct json *json, const struct profile_process *process)
{
    AUTO_FREE char *pid = text_format("%" PRIu64, process->pid);
    json_text(json, "pid", pid);
}

static void write_identity(struct json *json, const struct profile *profile,
                           const struct profile_thread *thread)
{
    const struct profile_process *process = &profile->processes.items[thread->process];
    json_text(json, "name", thread->name);
    json_number(json, "tid", thread->tid);
    json_bool(json, "isMainThread", thread->tid == process->pid);
    firefox_write_time(json, "registerTime", thread->start);
    json_null(json, "unregisterTime");
    firefox_write_pid(json, process);
    json_text(json, "processName", process->name);
    json_text(json, "processType", "default");
    firefox_write_time(json, "processStartupTime", process->start);
    json_null(json, "processShutdownTime");
    json_open_list(json, "pausedRanges");
    json_close_list(json);
}

void firefox_thread_write(struct json *json, const struct selection *selection,
                          const struct firefox_thread *thread, bool spreads)
{
    const struct profile_thread *identity = &selection->profile->threads.items[thread->index];
    struct writer writer = {
        json, selection, thread, {.selection = selection, .role = identity->role}, spreads};
    json_open_object(json, NULL);
    write_identity(json, selection->profile, identity);
    write_samples(&writer);
    write_markers(&writer);
    firefox_tables_write(&writer.tables, json);
    json_close_object(json);
    firefox_tables_free(&writer.tables);
}

#include "output/export/chrome.h"

#include "base/capped.h"
#include "base/clock.h"
#include "output/json.h"
#include "query/counters.h"
#include "query/markers.h"
#include "query/sample_runs.h"

/* A thread whose next sample is later than so many periods was not running in between. */
#define GAP_PERIODS 2

struct slice {
    uint32_t node;
    uint64_t start;
    uint64_t end;
};

struct writer {
    struct json json;
    const struct view *view;
    const struct profile *profile;
    bool *is_named; /* by thread */
    /* Of the thread in hand. */
    VECTOR(struct slice) slices; /* each before those within it */
    VECTOR(size_t) open;         /* from the outermost inwards */
    size_t *place_of_node;       /* in `open`, from 1; or 0 */
    VECTOR(uint32_t) entered;
    uint64_t reached;
};

static void write_time(struct writer *writer, const char *key, uint64_t time)
{
    json_real(&writer->json, key, (double)time / MICROSECOND);
}

/* Viewers take the id 0 for the idle task. */
static void open_event(struct writer *writer, const char *phase, const char *category,
                       const char *name, uint64_t pid, uint64_t tid, uint64_t time)
{
    struct json *json = &writer->json;
    json_open_object(json, NULL);
    json_text(json, "ph", phase);
    json_text(json, "cat", category);
    json_text(json, "name", name);
    json_number(json, "pid", MAX(pid, 1));
    json_number(json, "tid", MAX(tid ? tid : pid, 1));
    write_time(writer, "ts", time);
}

static void open_on_thread(struct writer *writer, const char *phase, const char *category,
                           const char *name, uint32_t index, uint64_t time)
{
    const struct profile_thread *thread = &writer->profile->threads.items[index];
    open_event(writer, phase, category, name, writer->profile->processes.items[thread->process].pid,
               thread->tid, time);
}

static void close_with_text(struct json *json, const char *key, const char *text)
{
    json_open_object(json, "args");
    if (*text)
        json_text(json, key, text);
    json_close_object(json);
    json_close_object(json);
}

static void name_thread(struct writer *writer, uint32_t index)
{
    const struct profile_thread *thread = &writer->profile->threads.items[index];
    if (writer->is_named[index])
        return;
    writer->is_named[index] = true;
    open_on_thread(writer, "M", "__metadata", "process_name", index, 0);
    close_with_text(&writer->json, "name", writer->profile->processes.items[thread->process].name);
    if (thread->is_whole_process)
        return;
    open_on_thread(writer, "M", "__metadata", "thread_name", index, 0);
    close_with_text(&writer->json, "name", thread->name);
}

static void close_slices(struct writer *writer, size_t kept, uint64_t time)
{
    while (writer->open.count > kept) {
        struct slice *slice = &writer->slices.items[writer->open.items[--writer->open.count]];
        slice->end = time;
        writer->place_of_node[slice->node] = 0;
    }
}

static void enter_stack(struct writer *writer, uint32_t node, uint64_t time)
{
    for (; node && !writer->place_of_node[node]; node = writer->view->tree.nodes.items[node].parent)
        vector_push(&writer->entered, node);
    close_slices(writer, writer->place_of_node[node], time);
    while (writer->entered.count) {
        node = writer->entered.items[--writer->entered.count];
        vector_push(&writer->open, writer->slices.count);
        vector_push(&writer->slices, (struct slice){node, time, time});
        writer->place_of_node[node] = writer->open.count;
    }
}

/* Samples that do not count time are laid end to end, a microsecond for each unit of weight. */
static void add_run(struct writer *writer, const struct selected_run *run)
{
    uint64_t start = run->spacing ? run->time : writer->reached;
    uint64_t each = run->spacing ? run->spacing : product_capped(run->weight, MICROSECOND);
    if (start > sum_capped(writer->reached, product_capped(run->spacing, GAP_PERIODS - 1)))
        close_slices(writer, 0, writer->reached);
    if (writer->open.count)
        start = MAX(start, writer->slices.items[vector_last(&writer->open)].start + 1);
    if (each)
        enter_stack(writer, writer->view->node_of_group[run->group], start);
    writer->reached = sum_capped(start, product_capped(run->count, each));
}

static void end_thread(struct writer *writer, uint32_t thread)
{
    close_slices(writer, 0, writer->reached);
    name_thread(writer, thread);
    for (size_t i = 0; i < writer->slices.count && !ferror(writer->json.out); i++) {
        const struct slice *slice = &writer->slices.items[i];
        const struct row *row =
            view_row(writer->view, writer->view->tree.nodes.items[slice->node].row);
        open_on_thread(writer, "X", tier_name(row->tier), row->name, thread, slice->start);
        write_time(writer, "dur", slice->end - slice->start);
        close_with_text(&writer->json, "file", *row->file ? row->file : row->module);
    }
    writer->slices.count = writer->reached = 0;
}

static void write_samples(struct writer *writer)
{
    CLEANUP(selected_runs_free) struct selected_runs runs;
    selected_runs_find(writer->view->selection, &runs);
    vector_each (run, &runs.all) {
        add_run(writer, run);
        if (run == &vector_last(&runs.all) || run[1].thread != run->thread)
            end_thread(writer, run->thread);
    }
}

/* An interval need not nest with the slices, so it gets a track of its own. */
static void write_marker(struct writer *writer, const struct profile_marker *marker, size_t id)
{
    uint32_t thread = writer->profile->contexts.items[marker->context].thread;
    const char *category = *marker->category ? marker->category : "marker";
    name_thread(writer, thread);
    open_on_thread(writer, marker->duration ? "b" : "I", category, marker->name, thread,
                   marker->time);
    json_number(&writer->json, "id", id);
    close_with_text(&writer->json, "text", marker->text);
    if (!marker->duration)
        return;
    open_on_thread(writer, "e", category, marker->name, thread,
                   sum_capped(marker->time, marker->duration));
    json_number(&writer->json, "id", id);
    close_with_text(&writer->json, "text", "");
}

static void write_counter(struct writer *writer, const struct counter *counter)
{
    vector_each (point, &counter->series) {
        open_event(writer, "C", "counter", counter->name, counter->process->pid, 0, point->time);
        json_open_object(&writer->json, "args");
        json_signed(&writer->json, *counter->unit ? counter->unit : "value", point->value);
        json_close_object(&writer->json);
        json_close_object(&writer->json);
    }
}

static void write_chrome(FILE *out, struct view *view, const struct export_options *options)
{
    (void)options;
    const struct profile *profile = view->selection->profile;
    AUTO_FREE bool *is_named = allocate_zeroed(profile->threads.count, sizeof *is_named);
    AUTO_FREE size_t *places = allocate_zeroed(view->tree.nodes.count, sizeof *places);
    struct writer writer = {.json = {.out = out},
                            .view = view,
                            .profile = profile,
                            .is_named = is_named,
                            .place_of_node = places};
    CLEANUP(markers_free) struct markers markers;
    markers_make(view->selection, true, &markers);
    CLEANUP(counters_free) struct counters counters;
    counters_make(view->selection, &counters);

    json_open_object(&writer.json, NULL);
    json_open_list(&writer.json, "traceEvents");
    write_samples(&writer);
    for (size_t i = 0; i < markers.all.count && !ferror(out); i++)
        write_marker(&writer, &markers.all.items[i], i + 1);
    vector_each (counter, &counters.all)
        write_counter(&writer, counter);
    json_close_list(&writer.json);
    json_close_object(&writer.json);
    vector_free(&writer.slices);
    vector_free(&writer.open);
    vector_free(&writer.entered);
}

const struct exporter chrome_exporter = {.name = "chrome", .write = write_chrome};

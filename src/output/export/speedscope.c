#include "output/export/speedscope.h"

#include <inttypes.h>
#include <string.h>

#include "base/capped.h"
#include "output/json.h"
#include "query/sample_runs.h"

/* Neighbouring samples of one thread that have one stack. */
struct stretch {
    uint32_t node;
    uint64_t weight;
};

struct track {
    uint32_t thread;
    uint64_t weight;
    VECTOR(struct stretch) stretches;
};

static void write_frames(struct json *json, const struct view *view)
{
    json_open_object(json, "shared");
    json_open_list(json, "frames");
    for (size_t i = 1; i < view->rows.all.count; i++) {
        const struct row *row = view_row(view, i);
        json_open_object(json, NULL);
        json_text(json, "name", row->name);
        if (*row->file || *row->module)
            json_text(json, "file", *row->file ? row->file : row->module);
        if (row->line)
            json_number(json, "line", row->line);
        json_close_object(json);
    }
    json_close_list(json);
    json_close_object(json);
}

static const char *unit_of(const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    bool is_amount = selection->weighs_by_period || event->flags & EVENT_IS_AMOUNT;
    bool is_known = profile_event_counts_time(event) || strcmp(event->unit, "bytes") == 0;
    return is_amount && is_known ? event->unit : "none";
}

static void write_stacks(struct json *json, const struct view *view, const struct track *track)
{
    const struct tree_node *nodes = view->tree.nodes.items;
    VECTOR(uint32_t) rows = {0};
    json_open_list(json, "samples");
    for (size_t i = 0; i < track->stretches.count && !ferror(json->out); i++) {
        for (uint32_t node = track->stretches.items[i].node; node; node = nodes[node].parent)
            vector_push(&rows, nodes[node].row);
        json_open_list(json, NULL);
        while (rows.count)
            json_number(json, NULL, rows.items[--rows.count] - 1);
        json_close_list(json);
    }
    json_close_list(json);
    vector_free(&rows);
}

static void write_track(struct json *json, const struct view *view, const struct track *track)
{
    const struct profile *profile = view->selection->profile;
    const struct profile_thread *thread = &profile->threads.items[track->thread];
    AUTO_FREE char *name = thread->tid ? text_format("%s (%" PRIu64 ")", thread->name, thread->tid)
                                       : text_copy(thread->name);
    json_open_object(json, NULL);
    json_text(json, "type", "sampled");
    json_text(json, "name", name);
    json_text(json, "unit", unit_of(view->selection));
    json_number(json, "startValue", 0);
    json_number(json, "endValue", track->weight);
    write_stacks(json, view, track);
    json_open_list(json, "weights");
    vector_each (stretch, &track->stretches)
        json_number(json, NULL, stretch->weight);
    json_close_list(json);
    json_close_object(json);
}

static void add_run(struct track *track, const struct view *view, const struct selected_run *run)
{
    uint32_t node = view->node_of_group[run->group];
    uint64_t weight = product_capped(run->count, run->weight);
    if (!track->stretches.count || vector_last(&track->stretches).node != node)
        vector_push(&track->stretches, (struct stretch){node, 0});
    vector_last(&track->stretches).weight += weight;
    track->weight += weight;
}

static int heaviest_first(const void *a, const void *b)
{
    return COMPARE(((const struct track *)b)->weight, ((const struct track *)a)->weight);
}

static void write_speedscope(FILE *out, struct view *view, const struct export_options *options)
{
    (void)options;
    CLEANUP(selected_runs_free) struct selected_runs runs;
    selected_runs_find(view->selection, &runs);
    VECTOR(struct track) tracks = {0};
    vector_each (run, &runs.all) {
        if (!tracks.count || vector_last(&tracks).thread != run->thread)
            vector_push(&tracks, (struct track){.thread = run->thread});
        add_run(&vector_last(&tracks), view, run);
    }
    vector_sort(&tracks, heaviest_first);

    const struct profile *profile = view->selection->profile;
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    json_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_text(&json, "exporter", "jitsight@" JITSIGHT_VERSION);
    json_text(&json, "name", profile->runs.count ? profile->runs.items[0].command : "");
    write_frames(&json, view);
    json_open_list(&json, "profiles");
    vector_each (track, &tracks) {
        write_track(&json, view, track);
        vector_free(&track->stretches);
    }
    json_close_list(&json);
    json_close_object(&json);
    vector_free(&tracks);
}

const struct exporter speedscope_exporter = {
    .name = "speedscope", .check = exporter_check_samples, .write = write_speedscope};

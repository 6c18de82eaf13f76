#include "output/export/pprof.h"

#include <libdeflate.h>
#include <string.h>

#include "base/capped.h"
#include "output/export/pprof_places.h"
#include "output/export/protobuf_writer.h"
#include "query/sample_runs.h"

/* Field numbers. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD
};
enum {
    TYPE_NAME = 1,
    TYPE_UNIT
};
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL
};
enum {
    LABEL_KEY = 1,
    LABEL_TEXT
};

#define GZIP_LEVEL 6

struct writer {
    struct pprof_places places;
    struct buffer message;
    struct buffer sample;
    struct buffer part;
    bool has_periods; /* as a second value */
};

static void add_type(struct writer *writer, unsigned field, const char *name, const char *unit)
{
    protobuf_add_number(&writer->part, TYPE_NAME, pprof_places_text(&writer->places, name));
    protobuf_add_number(
        &writer->part, TYPE_UNIT,
        pprof_places_text(&writer->places, strcmp(unit, "events") == 0 ? "count" : unit));
    protobuf_move(&writer->message, field, &writer->part);
}

static void add_heading(struct writer *writer, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const struct profile_event *event = selection_event(selection);
    writer->has_periods = event->period != 1 || event->periods_vary;
    if (writer->has_periods)
        add_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
    add_type(writer, PROFILE_SAMPLE_TYPE, *event->name ? event->name : "events", event->unit);
    add_type(writer, PROFILE_PERIOD_TYPE, event->name, event->unit);
    protobuf_add_number(&writer->message, PROFILE_PERIOD, event->period);
    protobuf_add_number(&writer->message, PROFILE_TIME,
                        profile->runs.count ? profile->runs.items[0].wall_time : 0);
    protobuf_add_number(&writer->message, PROFILE_DURATION, profile->duration);
}

static void add_label(struct writer *writer, const char *key, const char *text)
{
    if (!*key || !*text)
        return;
    protobuf_add_number(&writer->part, LABEL_KEY, pprof_places_text(&writer->places, key));
    protobuf_add_number(&writer->part, LABEL_TEXT, pprof_places_text(&writer->places, text));
    protobuf_move(&writer->sample, SAMPLE_LABEL, &writer->part);
}

static void add_labels(struct writer *writer, const struct selection *selection,
                       const struct profile_context *context)
{
    const struct profile_thread *thread = &selection->profile->threads.items[context->thread];
    if (thread->tid) {
        add_label(writer, "process", selection->profile->processes.items[thread->process].name);
        add_label(writer, "thread", thread->name);
    }
    if (selection_is_wall(selection))
        add_label(writer, "state", state_names[context->state]);
    AUTO_FREE char *tags = text_copy(context->tags);
    for (char *rest = tags, *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, "=");
        add_label(writer, key, value ? value : "");
    }
}

static void add_periods(const struct selected_run *run, void *by_group)
{
    uint64_t *sum = (uint64_t *)by_group + run->group;
    *sum = sum_capped(*sum, product_capped(run->count, run->period));
}

static void name_busiest_program(struct writer *writer, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE uint64_t *sums = allocate_zeroed(profile->processes.count, sizeof *sums);
    uint32_t busiest = 0;
    vector_each (group, &selection->groups) {
        uint32_t thread = selection_context(selection, group)->thread;
        uint32_t process = profile->threads.items[thread].process;
        sums[process] = sum_capped(sums[process], group->samples);
        busiest = sums[process] > sums[busiest] ? process : busiest;
    }
    if (profile->processes.items[busiest].pid)
        pprof_places_name_program(&writer->places, profile->processes.items[busiest].name);
}

static void add_samples(struct writer *writer, const struct selection *selection)
{
    AUTO_FREE uint64_t *periods = allocate_zeroed(selection->groups.count + 1, sizeof *periods);
    if (writer->has_periods)
        selected_runs_each(selection, add_periods, periods);
    for (size_t i = 0; i < selection->groups.count; i++) {
        const struct sample_group *group = &selection->groups.items[i];
        pprof_places_add_stack(&writer->places, i, &writer->part);
        protobuf_move(&writer->sample, SAMPLE_LOCATIONS, &writer->part);
        buffer_add_varint(&writer->part, group->samples);
        if (writer->has_periods)
            buffer_add_varint(&writer->part, MIN(periods[i], INT64_MAX));
        protobuf_move(&writer->sample, SAMPLE_VALUES, &writer->part);
        add_labels(writer, selection, selection_context(selection, group));
        protobuf_move(&writer->message, PROFILE_SAMPLE, &writer->sample);
    }
}

/* pprof reads it unpacked too, should there be no memory to pack it. */
static void write_gzipped(FILE *out, const struct buffer *plain)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (!compressor) {
        fwrite(plain->bytes, 1, plain->size, out);
        return;
    }
    size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);
    AUTO_FREE void *packed = allocate(room);
    fwrite(packed, 1, libdeflate_gzip_compress(compressor, plain->bytes, plain->size, packed, room),
           out);
    libdeflate_free_compressor(compressor);
}

static void write_pprof(FILE *out, struct view *view, const struct export_options *options)
{
    (void)options;
    struct writer writer = {.places = {.view = view, .message = &writer.message}};
    add_heading(&writer, view->selection);
    name_busiest_program(&writer, view->selection);
    add_samples(&writer, view->selection);
    pprof_places_finish(&writer.places);
    write_gzipped(out, &writer.message);
    buffer_free(&writer.message);
    buffer_free(&writer.sample);
    buffer_free(&writer.part);
}

const struct exporter pprof_exporter = {.name = "pprof", .is_binary = true, .write = write_pprof};

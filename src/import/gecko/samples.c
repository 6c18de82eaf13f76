/*
 * Firefox samples by the wall clock, and tells how much CPU time a thread used since its last
 * sample. Each of its samples is one of `wall`; `cpu` has one for each interval of CPU time.
 */
#include "import/gecko/frames.h"

/* After a longer silence, a sample says nothing of the time before it. */
#define LONGEST_GAP_INTERVALS 250

struct stack_row {
    size_t parent; /* GECKO_NO_INDEX for none */
    size_t frame;
    uint32_t as_caller; /* a stack of ours, once it is needed */
    bool is_sound;
    bool is_idle;
    bool is_root;
};

struct sampling {
    struct gecko_reading *reading;
    struct gecko_frames *frames;
    VECTOR(struct stack_row) rows;
    VECTOR(size_t) pending;
    uint64_t last_time;
    uint64_t owed_cpu; /* used, but not yet given to a stack */
};

static void read_stacks(struct sampling *sampling, const struct json_value *table)
{
    GECKO_COLUMN parents = gecko_column_of(table, "prefix");
    GECKO_COLUMN frames = gecko_column_of(table, "frame");
    for (size_t i = 0; i < frames.cells.count; i++) {
        struct stack_row row = {.parent = gecko_index(gecko_cell(&parents, i)),
                                .frame = gecko_index(gecko_cell(&frames, i))};
        struct stack_row parent = {.is_sound = row.parent == GECKO_NO_INDEX};
        if (row.parent < i)
            parent = sampling->rows.items[row.parent];
        const char *category = gecko_frames_category(sampling->frames, row.frame);
        row.is_sound = parent.is_sound && row.frame < gecko_frames_count(sampling->frames);
        row.is_idle = *category ? strcmp(category, "Idle") == 0 : parent.is_idle;
        row.is_root =
            row.parent == GECKO_NO_INDEX && gecko_frames_is_root(sampling->frames, row.frame);
        if (parent.is_root)
            row.parent = GECKO_NO_INDEX;
        vector_push(&sampling->rows, row);
    }
}

/* Most rows serve only markers, so a row's frames are named when a sample needs them. */
static uint32_t find_stack(struct sampling *sampling, const struct stack_row *leaf)
{
    struct builder *builder = sampling->reading->builder;
    struct stack_row *rows = sampling->rows.items;
    if (leaf->parent != GECKO_NO_INDEX &&
        gecko_frames_is_code_of(sampling->frames, leaf->frame, rows[leaf->parent].frame))
        leaf = &rows[leaf->parent];
    size_t at = leaf->parent;
    for (; at != GECKO_NO_INDEX && !rows[at].as_caller; at = rows[at].parent)
        vector_push(&sampling->pending, at);
    uint32_t stack = at == GECKO_NO_INDEX ? 0 : rows[at].as_caller;
    while (sampling->pending.count) {
        struct stack_row *row = &rows[sampling->pending.items[--sampling->pending.count]];
        stack = row->as_caller =
            builder_stack(builder, stack, gecko_frames_locate(sampling->frames, row->frame, true));
    }
    return builder_stack(builder, stack, gecko_frames_locate(sampling->frames, leaf->frame, false));
}

/* 0 if the profile does not measure CPU time in units of time. */
static double find_cpu_scale(const struct gecko_reading *reading)
{
    const char *unit =
        json_to_text(json_get(json_get(reading->meta, "sampleUnits"), "threadCPUDelta"));
    if (strcmp(unit, "ns") == 0)
        return 1;
    return strcmp(unit, "µs") == 0 ? MICROSECOND : 0;
}

/* What a thread used before it fell idle was not used in the wait: its next busy sample gets it. */
static void add_cpu_samples(struct sampling *sampling, struct sample_record sample, uint64_t used)
{
    const struct gecko_reading *reading = sampling->reading;
    sampling->owed_cpu = sum_capped(sampling->owed_cpu, used);
    uint64_t count = sampling->owed_cpu / reading->interval;
    if (!count || sample.state != THREAD_RUNNING)
        return;
    sampling->owed_cpu %= reading->interval;
    sample.event = reading->cpu_event;
    sample.period = 0;
    sample.repeats = count - 1;
    sample.time -= MIN(sample.time, sample.repeats * reading->interval);
    builder_add_sample(reading->builder, &sample);
}

/* `cpu` is NULL if the thread's CPU time was not measured. */
static void add_sampled(struct sampling *sampling, struct sample_record sample, bool is_idle,
                        const uint64_t *cpu)
{
    const struct gecko_reading *reading = sampling->reading;
    uint64_t gap = sample.time - sampling->last_time;
    bool follows = sampling->last_time && sample.time > sampling->last_time &&
                   gap / LONGEST_GAP_INTERVALS <= reading->interval;
    sampling->last_time = sample.time;
    sample.event = reading->wall_event;
    sample.period = follows ? gap : reading->interval;
    sample.state = is_idle || (cpu && !*cpu) ? THREAD_BLOCKED : THREAD_RUNNING;
    builder_add_sample(reading->builder, &sample);
    if (cpu)
        add_cpu_samples(sampling, sample, follows ? *cpu : MIN(*cpu, reading->interval));
    else if (!is_idle)
        add_cpu_samples(sampling, sample, reading->interval);
}

static void add_exported(const struct gecko_reading *reading, struct sample_record sample,
                         const struct json_value *weight, const char *weight_type)
{
    bool is_time = strcmp(weight_type, "tracing-ms") == 0;
    uint64_t amount = json_to_count(weight, is_time ? MILLISECOND : 1);
    if (!amount)
        return;
    sample.event = reading->exported_event.id;
    if (reading->exported_event.flags & EVENT_IS_AMOUNT)
        sample.time = 0;
    if (strcmp(weight_type, "samples") == 0)
        sample.repeats = amount - 1;
    else
        sample.period = amount;
    builder_add_sample(reading->builder, &sample);
}

static bool has_any_number(const struct gecko_column *column)
{
    vector_each (cell, &column->cells) {
        if (json_is(*cell, JSON_NUMBER))
            return true;
    }
    return false;
}

static void read_rows(struct sampling *sampling, const struct json_value *table, uint32_t thread)
{
    struct gecko_reading *reading = sampling->reading;
    GECKO_COLUMN stacks = gecko_column_of(table, "stack");
    GECKO_COLUMN times = gecko_column_of(table, "time");
    GECKO_COLUMN amounts = gecko_column_of(table, reading->is_export ? "weight" : "threadCPUDelta");
    const char *weight_type = json_to_text(json_get(table, "weightType"));
    double cpu_scale = has_any_number(&amounts) ? find_cpu_scale(reading) : 0;
    for (size_t i = 0; i < stacks.cells.count && !reading->builder->error; i++) {
        size_t index = gecko_index(gecko_cell(&stacks, i));
        const struct stack_row *row =
            index < sampling->rows.count ? &sampling->rows.items[index] : NULL;
        if (!json_is(gecko_cell(&times, i), JSON_NUMBER) ||
            (index != GECKO_NO_INDEX && (!row || !row->is_sound))) {
            reading->skipped_samples++;
            continue;
        }
        struct sample_record sample = {.time = gecko_time(reading, gecko_cell(&times, i)),
                                       .thread = thread,
                                       .stack = row ? find_stack(sampling, row) : 0};
        uint64_t cpu = json_to_count(gecko_cell(&amounts, i), cpu_scale);
        if (reading->is_export)
            add_exported(reading, sample, gecko_cell(&amounts, i), weight_type);
        else
            add_sampled(sampling, sample, row && row->is_idle, cpu_scale > 0 ? &cpu : NULL);
    }
}

void gecko_read_samples(struct gecko_reading *reading, const struct gecko_thread *thread)
{
    struct sampling sampling = {.reading = reading, .frames = gecko_frames_new(reading, thread)};
    read_stacks(&sampling, json_get(thread->json, "stackTable"));
    read_rows(&sampling, json_get(thread->json, "samples"), thread->id);
    gecko_frames_free(sampling.frames);
    vector_free(&sampling.rows);
    vector_free(&sampling.pending);
}

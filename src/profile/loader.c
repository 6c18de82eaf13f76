#include "profile/loader.h"

#include <string.h>

#include "profile/loader_state.h"

struct loader *loader_new(struct profile *profile)
{
    struct loader *loader = allocate_zeroed(1, sizeof *loader);
    loader->profile = profile;
    loader->first_sample = loader->segment.first_sample = profile->samples.count;
    loader->first_code = profile->code.count;
    loader->first_loss = profile->losses.count;
    loader->first_move = profile->moves.count;
    load_run(loader, &(struct run_record){0});
    loader->has_start = false;
    loader_make_stand_ins(loader);
    return loader;
}

static uint32_t find_context(struct loader *loader, const struct profile_context *context)
{
    if (context->thread >= loader->last_context.count)
        vector_resize(&loader->last_context, context->thread + 1);
    uint32_t *last = &loader->last_context.items[context->thread];
    if (memcmp(&loader->profile->contexts.items[*last], context, sizeof *context) != 0)
        *last = profile_add_context(loader->profile, context);
    return *last;
}

static void load_sample(struct loader *loader, const struct sample_record *record)
{
    struct profile *profile = loader->profile;
    struct event_use event = loader_find_event(loader, record->event);
    struct profile_context context = {.thread = loader_find_thread(loader, record->thread),
                                      .event = event.event,
                                      .flags = record->flags & SAMPLE_TRUNCATED};
    if (record->problem)
        context.problem = loader_find_problem(
            loader, record->problem, context.flags ? PROBLEM_TRUNCATED : PROBLEM_ESTIMATED);
    uint32_t stack = MIN(record->stack, UINT32_MAX);
    vector_push(&profile->samples,
                (struct profile_sample){record->time, stack, find_context(loader, &context)});

    uint64_t period = record->period ? record->period : event.period;
    if (period != profile->events.items[event.event].period) {
        vector_resize(&profile->periods, profile->samples.count);
        vector_last(&profile->periods) = period;
    }
}

static void forget_segment_ids(struct loader *loader)
{
    id_table_free(&loader->modules);
    id_table_free(&loader->functions);
    id_table_free(&loader->code);
}

static struct error *close_segment(struct loader *loader)
{
    forget_segment_ids(loader);
    return segment_close(&loader->segment, loader->profile, &loader->stand_ins);
}

static struct error *check_limits(const struct loader *loader)
{
    if (loader->profile->samples.count > PROFILE_SAMPLE_LIMIT)
        return profile_too_large("samples", PROFILE_SAMPLE_LIMIT);
    if (loader->segment.nodes.count > PROFILE_STACK_LIMIT)
        return profile_too_large("distinct stacks", PROFILE_STACK_LIMIT);
    return NULL;
}

struct error *loader_add(struct loader *loader, const struct record *record)
{
    switch (record->type) {
    case RECORD_RUN:
        load_run(loader, &record->run);
        break;
    case RECORD_END:
        loader->end = record->end.time;
        break;
    case RECORD_SEGMENT:
        return close_segment(loader);
    case RECORD_EVENT:
        load_event(loader, &record->event);
        break;
    case RECORD_PROCESS:
        load_process(loader, &record->process);
        break;
    case RECORD_RUNTIME:
        load_runtime(loader, &record->runtime);
        break;
    case RECORD_THREAD:
        load_thread(loader, &record->thread);
        break;
    case RECORD_PROBLEM:
        load_problem(loader, &record->problem);
        break;
    case RECORD_MODULE:
        load_module(loader, &record->module);
        break;
    case RECORD_FUNCTION:
        load_function(loader, &record->function);
        break;
    case RECORD_CODE:
        load_code(loader, &record->code);
        break;
    case RECORD_CODE_MOVE:
        load_code_move(loader, &record->code_move);
        break;
    case RECORD_CODE_END:
        load_code_end(loader, &record->life_end);
        break;
    case RECORD_LOCATION:
        load_location(loader, &record->location);
        break;
    case RECORD_CORRECTION:
        corrections_add(&loader->segment.corrections, &record->correction,
                        loader->profile->samples.count);
        break;
    case RECORD_STACK:
        segment_add_stack(&loader->segment, &record->stack);
        break;
    case RECORD_SAMPLE:
        load_sample(loader, &record->sample);
        break;
    case RECORD_LOST:
        load_lost(loader, &record->lost);
        break;
    case RECORD_MARKER:
    case RECORD_COUNTER:
    case RECORD_OVERHEAD:
        break;
    case RECORD_CPU_TIME:
        loader->cpu_time = record->cpu_time;
        break;
    default:
        break;
    }
    return check_limits(loader);
}

static uint64_t profile_time(const struct loader *loader, uint64_t time)
{
    return loader->profile->duration + MIN(MAX(time, loader->start), loader->end) - loader->start;
}

/* Puts this recording after those already in the profile. */
static void place_in_time(struct loader *loader)
{
    struct profile *profile = loader->profile;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = loader->first_sample; i < profile->samples.count; i++) {
        earliest = MIN(earliest, profile->samples.items[i].time);
        loader->end = MAX(loader->end, profile->samples.items[i].time);
    }
    if (!loader->has_start)
        loader->start = MIN(earliest, loader->end);
    loader->end = MAX(MAX(loader->end, loader->cpu_time.time), loader->start);

    for (size_t i = loader->first_sample; i < profile->samples.count; i++)
        profile->samples.items[i].time = profile_time(loader, profile->samples.items[i].time);
    for (size_t i = loader->first_code; i < profile->code.count; i++) {
        struct profile_code *code = &profile->code.items[i];
        code->time = profile_time(loader, code->time);
        if (code->end_time != UINT64_MAX)
            code->end_time = profile_time(loader, code->end_time);
    }
    for (size_t i = loader->first_move; i < profile->moves.count; i++)
        profile->moves.items[i].time = profile_time(loader, profile->moves.items[i].time);
    for (size_t i = loader->first_loss; i < profile->losses.count; i++)
        profile->losses.items[i].time = profile_time(loader, profile->losses.items[i].time);
    profile->duration += loader->end - loader->start;
}

struct error *loader_finish(struct loader *loader, const struct trace_health *health)
{
    struct profile *profile = loader->profile;
    TRY(close_segment(loader));
    place_in_time(loader);
    vector_push(&profile->runs, loader->run);
    profile->user_ns += loader->cpu_time.user_ns;
    profile->kernel_ns += loader->cpu_time.kernel_ns;
    if (health->damaged_bytes)
        loader_new_problem(loader, PROBLEM_NOTE,
                           "part of the recording is damaged: its samples are missing, and so is "
                           "any name that it corrected",
                           DAMAGE_FIX);
    if (health->cut_off)
        loader_new_problem(loader, PROBLEM_NOTE,
                           "the recording is cut off, so its last samples are missing",
                           "Let the recorder finish, or stop it with Ctrl-C, on a disk with room.");
    return NULL;
}

void loader_free(struct loader *loader)
{
    forget_segment_ids(loader);
    segment_free(&loader->segment);
    id_table_free(&loader->events);
    id_table_free(&loader->processes);
    id_table_free(&loader->threads);
    id_table_free(&loader->problems);
    vector_free(&loader->event_uses);
    vector_free(&loader->last_context);
    free(loader);
}

static struct error *load_records(struct loader *loader, struct trace_reader *reader,
                                  const char *path)
{
    struct record record;
    while (trace_reader_next(reader, &record))
        TRY(loader_add(loader, &record));
    struct trace_health health;
    TRY(trace_reader_finish(reader, &health));
    trace_health_warn(&health, path);
    return loader_finish(loader, &health);
}

struct error *profile_load(struct profile *profile, const char *path)
{
    struct trace_reader *reader;
    TRY(trace_reader_open(path, &reader));
    struct loader *loader = loader_new(profile);
    struct error *error = load_records(loader, reader, path);
    loader_free(loader);
    trace_reader_free(reader);
    return error;
}

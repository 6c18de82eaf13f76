#include "profile/loader.h"

#include "base/units.h"
#include "profile/loader_state.h"

struct loader *loader_new(struct profile *profile)
{
    struct loader *loader = allocate_zeroed(1, sizeof *loader);
    loader->profile = profile;
    loader->no_text = profile_text(profile, "");
    loader->run.first = profile_extent(profile);
    loader->segment.first_sample = profile->samples.count;
    load_run(loader, &(struct run_record){0});
    loader->has_start = false;
    loader_make_stand_ins(loader);
    return loader;
}

static void forget_segment_ids(struct loader *loader)
{
    id_table_free(&loader->modules);
    id_table_free(&loader->functions);
    id_table_free(&loader->code);
    map_free(&loader->compilations);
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
    if (loader->profile->markers.count + loader->profile->readings.count > PROFILE_MARKER_LIMIT)
        return profile_too_large("markers and counter values", PROFILE_MARKER_LIMIT);
    if (loader->profile->mappings.count + loader->profile->code_labels.count > PROFILE_STACK_LIMIT)
        return profile_too_large("mappings and labels", PROFILE_STACK_LIMIT);
    if (loader->segment.nodes.count > PROFILE_STACK_LIMIT)
        return profile_too_large("distinct stacks", PROFILE_STACK_LIMIT);
    return NULL;
}

/* What other records refer to. Unknown types end here. */
static void add_definition(struct loader *loader, const struct record *record)
{
    switch (record->type) {
    case RECORD_EVENT:
        load_event(loader, &record->event);
        break;
    case RECORD_PROCESS:
        load_process(loader, &record->process);
        break;
    case RECORD_PROCESS_END:
        load_process_end(loader, &record->life_end);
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
    case RECORD_MAPPING:
        load_mapping(loader, &record->mapping);
        break;
    case RECORD_CODE_LABEL:
        load_code_label(loader, &record->code_label);
        break;
    case RECORD_TAIL_CALL:
        load_tail_call(loader, &record->tail_call);
        break;
    case RECORD_LOCATION:
        load_location(loader, &record->location);
        break;
    default:
        break;
    }
}

struct error *loader_add(struct loader *loader, const struct record *record)
{
    switch (record->type) {
    case RECORD_RUN:
        load_run(loader, &record->run);
        break;
    case RECORD_END:
        loader->run.end = MAX(loader->run.end, record->end.time);
        break;
    case RECORD_SEGMENT:
        return close_segment(loader);
    case RECORD_CORRECTION:
        corrections_add(&loader->segment.corrections, &record->correction,
                        loader->profile->samples.count);
        break;
    case RECORD_STACK:
        segment_add_stack(&loader->segment, &record->stack);
        break;
    case RECORD_SAMPLE:
        TRY(load_sample(loader, &record->sample));
        break;
    case RECORD_LOST:
        load_lost(loader, &record->lost);
        break;
    case RECORD_MARKER:
        load_marker(loader, &record->marker);
        break;
    case RECORD_COUNTER:
        load_counter(loader, &record->counter);
        break;
    case RECORD_ACTIVITY:
        load_activity(loader, &record->activity);
        if (loader->profile->activities.count > PROFILE_MARKER_LIMIT)
            return profile_too_large("events of runtimes", PROFILE_MARKER_LIMIT);
        break;
    case RECORD_COVERAGE:
        load_coverage(loader, &record->coverage);
        break;
    case RECORD_OVERHEAD:
        load_overhead(loader, &record->overhead);
        break;
    case RECORD_CPU_TIME:
        loader->cpu_time = record->cpu_time;
        break;
    default:
        add_definition(loader, record);
        if (loader->profile->details.wanted)
            TRY(load_details(loader, record));
        break;
    }
    return check_limits(loader);
}

/* A file may lack its RUN or its END, and nothing that it tells of lies after its end. */
static void find_span(struct loader *loader)
{
    const struct profile *profile = loader->profile;
    struct profile_run *run = &loader->run;
    if (!loader->has_start) {
        run->start = run->end;
        for (size_t i = run->first.samples; i < profile->samples.count; i++)
            run->start = MIN(run->start, profile->samples.items[i].time);
        for (size_t i = run->first.activities; i < profile->activities.count; i++)
            run->start = MIN(run->start, profile->activities.items[i].time);
    }
    run->end = MAX(MAX(run->end, loader->cpu_time.time), run->start);
}

static void note_pauses(struct loader *loader)
{
    AUTO_FREE char *cause = text_format("sampling was paused for %s of the recording's duration",
                                        units_time(loader->cpu_time.paused_ns).text);
    loader_new_problem(loader, PROBLEM_NOTE, cause, "None is needed: pauses count in no share.");
}

struct error *loader_finish(struct loader *loader, const struct trace_health *health)
{
    struct profile *profile = loader->profile;
    TRY(close_segment(loader));
    loader_mark_compiled_code(loader);
    find_span(loader);
    vector_each (overhead, &loader->overheads) {
        if (overhead->count)
            profile_add_overhead(profile, overhead);
    }
    vector_push(&profile->runs, loader->run);
    profile->user_ns += loader->cpu_time.user_ns;
    profile->kernel_ns += loader->cpu_time.kernel_ns;
    profile->paused_ns += loader->cpu_time.paused_ns;
    if (health->damaged_bytes)
        loader_new_problem(loader, PROBLEM_NOTE,
                           "part of the recording is damaged: its samples are missing, and so is "
                           "any name that it corrected",
                           DAMAGE_FIX);
    if (loader->cpu_time.paused_ns)
        note_pauses(loader);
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
    map_free(&loader->last_with_pid);
    map_free(&loader->marker_events);
    map_free(&loader->overhead_places);
    vector_free(&loader->overheads);
    map_free(&loader->whole_processes);
    map_free(&loader->open_shots);
    map_free(&loader->coverage_places);
    map_free(&loader->type_labels);
    free(loader);
}

#include "profile/profile.h"

#include <string.h>

#include "base/capped.h"
#include "base/units.h"
#include "profile/activities.h"
#include "profile/names.h"
#include "profile/timeline.h"

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    const char *none = profile_text(profile, "");
    vector_push(
        &profile->functions,
        (struct profile_function){
            .name = none, .signature = none, .module = none, .file = none, .shown_name = none});
    vector_push(&profile->code, (struct profile_code){.compiler = none});
    vector_push(&profile->frames, (struct profile_frame){.file = none});
    vector_push(&profile->processes, (struct profile_process){.name = none, .command = none});
    vector_push(&profile->threads, (struct profile_thread){.name = none});
    vector_push(&profile->events, (struct profile_event){.name = none, .unit = none});
    vector_push(&profile->problems, (struct profile_problem){.cause = none, .fix = none});
    vector_resize(&profile->stacks, 1);
    vector_push(&profile->contexts, (struct profile_context){.call = none, .tags = none});
}

static void free_index(struct profile *profile)
{
    interner_free(&profile->index.functions);
    interner_free(&profile->index.code);
    interner_free(&profile->index.frames);
    interner_free(&profile->index.contexts);
    interner_free(&profile->index.runtimes);
    interner_free(&profile->index.overheads);
    map_free(&profile->index.stacks);
}

void profile_free(struct profile *profile)
{
    vector_free(&profile->functions);
    vector_free(&profile->code);
    vector_free(&profile->frames);
    vector_free(&profile->stacks);
    vector_free(&profile->origins);
    vector_free(&profile->contexts);
    vector_free(&profile->processes);
    vector_free(&profile->threads);
    vector_free(&profile->events);
    vector_free(&profile->problems);
    vector_free(&profile->samples);
    vector_free(&profile->periods);
    vector_free(&profile->repeats);
    vector_free(&profile->markers);
    vector_free(&profile->readings);
    vector_free(&profile->activities);
    vector_free(&profile->coverages);
    vector_free(&profile->overheads);
    vector_free(&profile->losses);
    vector_free(&profile->moves);
    vector_free(&profile->mappings);
    vector_free(&profile->code_labels);
    vector_free(&profile->inlined_spans);
    vector_free(&profile->runtimes);
    vector_free(&profile->runs);
    code_details_free(&profile->details);
    map_free(&profile->builds);
    interner_free(&profile->texts);
    free_index(profile);
}

const char *profile_text(struct profile *profile, const char *text)
{
    return interner_text(&profile->texts, interner_add_text(&profile->texts, text ? text : ""));
}

uint32_t profile_add_function(struct profile *profile, const struct profile_function *function)
{
    bool added;
    uint32_t index = interner_add(&profile->index.functions, function,
                                  offsetof(struct profile_function, shown_name), &added);
    if (added)
        vector_push(&profile->functions, *function);
    profile->functions.items[index].flags |= function->flags;
    return index;
}

uint32_t profile_add_code(struct profile *profile, const struct profile_code *code)
{
    bool added;
    size_t identity = offsetof(struct profile_code, flags);
    uint32_t index = interner_add(&profile->index.code, code, identity, &added);
    if (added)
        vector_push(&profile->code, *code);
    return index;
}

uint32_t profile_add_frame(struct profile *profile, const struct profile_frame *frame)
{
    bool added;
    uint32_t index = interner_add(&profile->index.frames, frame, sizeof *frame, &added);
    if (added)
        vector_push(&profile->frames, *frame);
    return index;
}

uint32_t profile_add_stack(struct profile *profile, uint32_t parent, uint32_t frame)
{
    uint32_t index = map_get(&profile->index.stacks, map_pair(parent, frame));
    if (!index) {
        index = profile->stacks.count;
        vector_push(&profile->stacks, (struct profile_stack){parent, frame});
        map_put(&profile->index.stacks, map_pair(parent, frame), index);
    }
    return index;
}

uint32_t profile_add_context(struct profile *profile, const struct profile_context *context)
{
    bool added;
    uint32_t index = interner_add(&profile->index.contexts, context, sizeof *context, &added);
    if (added)
        vector_push(&profile->contexts, *context);
    return index;
}

void profile_add_runtime(struct profile *profile, const struct profile_runtime *runtime)
{
    bool added;
    interner_add(&profile->index.runtimes, runtime, sizeof *runtime, &added);
    if (added)
        vector_push(&profile->runtimes, *runtime);
}

void profile_add_overhead(struct profile *profile, const struct overhead_record *overhead)
{
    const char *key[] = {overhead->name, overhead->unit};
    bool added;
    uint32_t number = interner_add(&profile->index.overheads, key, sizeof key, &added);
    if (added) {
        vector_push(&profile->overheads, *overhead);
        return;
    }
    struct overhead_record *known = &profile->overheads.items[number - 1];
    known->count = sum_capped(known->count, overhead->count);
    known->total = sum_capped(known->total, overhead->total);
    known->minimum = MIN(known->minimum, overhead->minimum);
    known->maximum = MAX(known->maximum, overhead->maximum);
}

struct profile_extent profile_extent(const struct profile *profile)
{
    return (struct profile_extent){profile->samples.count,    profile->code.count,
                                   profile->losses.count,     profile->moves.count,
                                   profile->markers.count,    profile->readings.count,
                                   profile->activities.count, profile->mappings.count};
}

bool profile_event_counts_time(const struct profile_event *event)
{
    return strcmp(event->unit, "nanoseconds") == 0;
}

uint64_t profile_sample_spacing(const struct profile *profile, size_t sample)
{
    uint32_t context = profile->samples.items[sample].context;
    const struct profile_event *event =
        &profile->events.items[profile->contexts.items[context].event];
    return !event->activity && !(event->flags & EVENT_IS_AMOUNT) && profile_event_counts_time(event)
               ? profile_sample_period(profile, sample)
               : 0;
}

struct error *profile_too_large(const char *things, uint64_t limit)
{
    return error_with_fix(
        error_new("the profile has more than %s %s", units_count(limit).text, things),
        "Record for less time or at a lower rate, or merge fewer files.");
}

/* A runtime is recognised before its version is known. */
static void drop_versionless_twins(struct profile *profile)
{
    CLEANUP(map_free) struct map with_version = {0};
    vector_each (runtime, &profile->runtimes) {
        if (*runtime->version)
            map_put(&with_version, (uintptr_t)runtime->name, true);
    }
    size_t kept = 0;
    vector_each (runtime, &profile->runtimes) {
        if (*runtime->version || !map_get(&with_version, (uintptr_t)runtime->name))
            profile->runtimes.items[kept++] = *runtime;
    }
    profile->runtimes.count = kept;
}

void profile_finish(struct profile *profile)
{
    free_index(profile);
    timeline_make(profile);
    activities_find_leaks(profile);
    drop_versionless_twins(profile);
    code_details_finish(&profile->details);
    profile_name_functions(profile);
}

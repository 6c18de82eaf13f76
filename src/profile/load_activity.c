#include <string.h>

#include "profile/activities.h"
#include "profile/loader_state.h"

static bool is_known_kind(uint64_t kind)
{
    return kind && kind < ACTIVITY_KIND_LIMIT;
}

/* The thread that does what no real thread of the process is known to have done. */
static uint32_t find_whole_process(struct loader *loader, uint32_t process)
{
    struct profile *profile = loader->profile;
    if (!map_get(&loader->whole_processes, process)) {
        map_put(&loader->whole_processes, process, profile->threads.count);
        vector_push(&profile->threads,
                    (struct profile_thread){.name = profile_text(profile, "[no thread]"),
                                            .process = process,
                                            .start = profile->processes.items[process].start,
                                            .run = profile->runs.count,
                                            .is_whole_process = true});
    }
    return map_get(&loader->whole_processes, process);
}

static uint32_t find_thread(struct loader *loader, const struct activity_record *record)
{
    uint32_t thread = id_table_get(&loader->threads, record->thread);
    if (thread && !record->process)
        return thread;
    uint32_t process = loader_find_process(loader, loader_key(record->process));
    if (thread && loader->profile->threads.items[thread].process == process)
        return thread;
    return find_whole_process(loader, process);
}

static struct profile_context plain_context(const struct loader *loader, uint32_t thread)
{
    return (struct profile_context){
        .thread = thread, .call = loader->no_text, .tags = loader->no_text};
}

static bool fits(uint64_t total, uint64_t more)
{
    return more <= PROFILE_TOTAL_LIMIT - total;
}

/* With this, no sum over one kind needs a check of its own. */
static bool add_to_totals(struct loader *loader, const struct activity_record *record)
{
    struct activity_totals *totals = &loader->profile->activity_totals[record->kind];
    if (fits(totals->count, record->count) && fits(totals->duration, record->duration) &&
        fits(totals->bytes, record->bytes)) {
        totals->count += record->count;
        totals->duration += record->duration;
        totals->bytes += record->bytes;
        return true;
    }
    if (!loader->has_absurd_activity)
        loader_new_problem(loader, PROBLEM_NOTE,
                           "some events of the runtime have absurd counts, times or sizes, and "
                           "are left out",
                           DAMAGE_FIX);
    loader->has_absurd_activity = true;
    return false;
}

static const char *find_label(struct loader *loader, const char *type)
{
    const char *label = map_get_pointer(&loader->type_labels, (uintptr_t)type);
    if (label)
        return label;
    AUTO_FREE char *text = text_format(TYPE_LABEL "%s", *type ? type : UNKNOWN_NAME);
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = '?';
    label = profile_text(loader->profile, text);
    map_put(&loader->type_labels, (uintptr_t)type, (uintptr_t)label);
    return label;
}

static uint32_t find_event(struct loader *loader, uint32_t kind)
{
    uint32_t event = activity_add_event(loader->profile, kind);
    if (kind == ACTIVITY_MALLOC)
        activity_add_event(loader->profile, ACTIVITY_LEAK);
    return event;
}

static void add_samples(struct loader *loader, const struct activity_record *record,
                        const struct profile_activity *activity)
{
    struct profile_context context = plain_context(loader, activity->thread);
    context.event = find_event(loader, activity->kind);
    if (!context.event)
        return;
    context.flags = record->flags & SAMPLE_TRUNCATED;
    if (activity->kind != ACTIVITY_CALL)
        context.tags = find_label(loader, activity->name);
    activity_add_samples(loader->profile, activity, MIN(record->stack, UINT32_MAX), context);
}

/* What was merged is no one interval, so it gets a name of its own. */
static void add_marker(struct loader *loader, const struct profile_activity *activity,
                       const char *category, const char *name, const char *text)
{
    struct profile *profile = loader->profile;
    struct profile_context context = plain_context(loader, activity->thread);
    AUTO_FREE char *whole_name = text_format("%s%s", name, activity->count > 1 ? " (merged)" : "");
    vector_push(&profile->markers,
                (struct profile_marker){.time = activity->time,
                                        .duration = activity->duration,
                                        .name = profile_text(profile, whole_name),
                                        .category = profile_text(profile, category),
                                        .text = text,
                                        .context = profile_add_context(profile, &context),
                                        .of_runtime = true});
}

static void mark(struct loader *loader, const struct profile_activity *activity)
{
    if (!activity->count)
        return;
    if (activity->kind == ACTIVITY_GC)
        add_marker(loader, activity, "gc", *activity->name ? activity->name : "pause",
                   activity->detail);
    else if (activity->kind == ACTIVITY_COMPILE && *activity->name)
        add_marker(loader, activity, "jit", "compilation", activity->name);
    else if (activity->kind == ACTIVITY_DEOPT)
        add_marker(loader, activity, "jit", "deoptimisation", activity->name);
}

/* False for a part of a heap shot whose start is missing: what is left of it would mislead. */
static bool join_shot(struct loader *loader, struct profile_activity *activity)
{
    uint32_t process = profile_activity_process(loader->profile, activity);
    if (activity->kind == ACTIVITY_HEAP_SHOT)
        map_put(&loader->open_shots, process, loader->profile->activities.count + 1);
    if (activity->kind != ACTIVITY_HEAP_TYPE && activity->kind != ACTIVITY_HEAP_HOLDER)
        return true;
    uint32_t number = map_get(&loader->open_shots, process);
    activity->shot = number - 1;
    return number != 0;
}

void load_activity(struct loader *loader, const struct activity_record *record)
{
    struct profile *profile = loader->profile;
    if (!is_known_kind(record->kind) || !add_to_totals(loader, record))
        return;
    struct profile_activity activity = {
        .time = record->time,
        .count = record->count,
        .duration = record->duration,
        .bytes = record->bytes,
        .address = record->address,
        .name = profile_text(profile, record->name),
        .detail = profile_text(profile, record->detail),
        .kind = record->kind,
        .thread = find_thread(loader, record),
        .sample = profile->samples.count,
    };
    if (!join_shot(loader, &activity))
        return;
    loader->run.end = MAX(loader->run.end, record->time);
    add_samples(loader, record, &activity);
    mark(loader, &activity);
    /* These are the most frequent, and their samples say all. */
    if (activity.kind != ACTIVITY_ALLOC && activity.kind != ACTIVITY_THROW &&
        activity.kind != ACTIVITY_CALL)
        vector_push(&profile->activities, activity);
}

void load_coverage(struct loader *loader, const struct coverage_record *record)
{
    struct profile *profile = loader->profile;
    if (!is_known_kind(record->kind))
        return;
    struct profile_coverage coverage = {
        .method = profile_text(profile, record->method),
        .process = loader_find_process(loader, loader_key(record->process)),
        .kind = record->kind,
        .flags = record->flags & (COVERAGE_SAMPLED | COVERAGE_POLLED),
    };
    uint64_t key = map_pair(coverage.process, coverage.kind);
    if (!map_get(&loader->coverage_places, key)) {
        vector_push(&profile->coverages, coverage);
        map_put(&loader->coverage_places, key, profile->coverages.count);
    }
    profile->coverages.items[map_get(&loader->coverage_places, key) - 1] = coverage;
    find_event(loader, coverage.kind);
}

/* Where a runtime does not tell of each compilation, the arrival of its code is the marker. */
void loader_mark_compiled_code(struct loader *loader)
{
    struct profile *profile = loader->profile;
    CLEANUP(map_free) struct map told = {0};
    for (size_t i = loader->run.first.activities; i < profile->activities.count; i++) {
        const struct profile_activity *activity = &profile->activities.items[i];
        if (activity->kind == ACTIVITY_COMPILE && *activity->name)
            map_put(&told, profile_activity_process(profile, activity), true);
    }
    for (size_t i = loader->run.first.code; i < profile->code.count; i++) {
        const struct profile_code *code = &profile->code.items[i];
        if (!code->compilations || code->flags & (CODE_RECORD_BYTECODE | CODE_RECORD_PIECE) ||
            map_get(&told, code->process) ||
            !map_get(&loader->coverage_places, map_pair(code->process, ACTIVITY_COMPILE)))
            continue;
        mark(loader,
             &(struct profile_activity){.time = code->time,
                                        .count = 1,
                                        .name = profile->functions.items[code->function].name,
                                        .kind = ACTIVITY_COMPILE,
                                        .thread = find_whole_process(loader, code->process)});
    }
}

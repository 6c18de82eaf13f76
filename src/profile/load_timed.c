#include <string.h>

#include "base/capped.h"
#include "profile/loader_state.h"

/* Most samples have no call and no tags, and then cost no hashing. */
static const char *find_text(const struct loader *loader, const char *text)
{
    return text && *text ? profile_text(loader->profile, text) : loader->no_text;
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

static void reach_time(struct loader *loader, uint64_t time)
{
    loader->run.end = MAX(loader->run.end, time);
}

static void add_sample(struct loader *loader, uint64_t time, uint64_t stack,
                       const struct profile_context *context, uint64_t period)
{
    struct profile *profile = loader->profile;
    vector_push(&profile->samples, (struct profile_sample){time, MIN(stack, UINT32_MAX),
                                                           find_context(loader, context)});
    reach_time(loader, time);
    struct profile_event *event = &profile->events.items[context->event];
    if (period != event->period) {
        event->periods_vary = true;
        vector_resize(&profile->periods, profile->samples.count);
        vector_last(&profile->periods) = period;
    }
}

struct error *load_sample(struct loader *loader, const struct sample_record *record)
{
    struct profile *profile = loader->profile;
    if (record->repeats >= PROFILE_TOTAL_LIMIT - profile->total_samples)
        return profile_too_large("samples", PROFILE_TOTAL_LIMIT);
    profile->total_samples += 1 + record->repeats;
    loader->is_under_way = true;

    struct event_use event = loader_find_event(loader, record->event);
    /* A state that we do not know is at least not running. */
    enum thread_state state = MIN(record->state, THREAD_BLOCKED);
    struct profile_context context = {
        .thread = loader_find_thread(loader, record->thread),
        .event = event.event,
        .flags = record->flags & SAMPLE_TRUNCATED,
        .state = state,
        .call = find_text(loader, state == THREAD_BLOCKED ? record->call : NULL),
        .tags = find_text(loader, record->tags),
    };
    if (record->problem)
        context.problem = loader_find_problem(
            loader, record->problem, context.flags ? PROBLEM_TRUNCATED : PROBLEM_ESTIMATED);
    add_sample(loader, record->time, record->stack, &context,
               record->period ? record->period : event.period);
    if (record->repeats) {
        vector_resize(&profile->repeats, profile->samples.count);
        vector_last(&profile->repeats) = record->repeats;
        uint64_t spacing = profile_sample_spacing(profile, profile->samples.count - 1);
        reach_time(loader, sum_capped(record->time, product_capped(record->repeats, spacing)));
    }
    return NULL;
}

void load_marker(struct loader *loader, const struct marker_record *record)
{
    struct profile_context context = {.thread = loader_find_thread(loader, record->thread),
                                      .call = loader->no_text,
                                      .tags = find_text(loader, record->tags)};
    struct profile_marker marker = {
        .time = record->time,
        .duration = record->duration,
        .name = find_text(loader, record->name),
        .category = find_text(loader, record->category),
        .text = find_text(loader, record->text),
        .context = find_context(loader, &context),
    };
    context.event = record->stack ? loader_find_marker_event(loader, marker.name) : 0;
    context.flags = record->flags & SAMPLE_TRUNCATED;
    marker.has_stack = context.event != 0;
    if (marker.has_stack)
        add_sample(loader, record->time, record->stack, &context, record->duration);
    vector_push(&loader->profile->markers, marker);
    loader->is_under_way = true;
    reach_time(loader, record->time);
}

void load_counter(struct loader *loader, const struct counter_record *record)
{
    struct profile_reading reading = {
        .time = record->time,
        .value = (int64_t)record->value,
        .name = find_text(loader, record->name),
        .unit = find_text(loader, record->unit),
        .process = loader_find_process(loader, loader_key(record->process)),
    };
    vector_push(&loader->profile->readings, reading);
    reach_time(loader, record->time);
}

void load_overhead(struct loader *loader, const struct overhead_record *record)
{
    struct overhead_record overhead = *record;
    overhead.name = find_text(loader, record->name);
    overhead.unit = find_text(loader, record->unit);
    size_t place = map_get(&loader->overhead_places, (uintptr_t)overhead.name);
    if (place) {
        loader->overheads.items[place - 1] = overhead;
        return;
    }
    vector_push(&loader->overheads, overhead);
    map_put(&loader->overhead_places, (uintptr_t)overhead.name, loader->overheads.count);
}

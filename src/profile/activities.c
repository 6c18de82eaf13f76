#include "profile/activities.h"

static const struct {
    const char *name;
    const char *unit;
    const char *noun;
} events[ACTIVITY_LEAK + 1] = {
    [ACTIVITY_ALLOC] = {"alloc", "bytes", "allocation"},
    [ACTIVITY_THROW] = {"exception", "events", "throw"},
    [ACTIVITY_MONITOR] = {"monitor", "nanoseconds", "wait"},
    [ACTIVITY_CALL] = {"call", "nanoseconds", "call"},
    [ACTIVITY_MALLOC] = {"malloc", "bytes", "block"},
    [ACTIVITY_LEAK] = {"leak", "bytes", "unfreed block"},
};

const char *activity_noun(uint32_t kind)
{
    return events[kind].noun;
}

uint32_t activity_event(const struct profile *profile, uint32_t kind)
{
    for (uint32_t i = 1; i < profile->events.count; i++) {
        if (profile->events.items[i].activity == kind)
            return i;
    }
    return 0;
}

uint32_t activity_add_event(struct profile *profile, uint32_t kind)
{
    if (!events[kind].name)
        return 0;
    uint32_t known = activity_event(profile, kind);
    if (known)
        return known;
    vector_push(&profile->events,
                (struct profile_event){.name = profile_text(profile, events[kind].name),
                                       .unit = profile_text(profile, events[kind].unit),
                                       .period = kind == ACTIVITY_THROW ? 1 : 0,
                                       .flags = EVENT_SEES_KERNEL,
                                       .activity = kind,
                                       .periods_vary = true});
    return profile->events.count - 1;
}

static void add_repeated(struct profile *profile, struct profile_sample sample, uint64_t count,
                         uint64_t period)
{
    if (!count)
        return;
    vector_push(&profile->samples, sample);
    if (period) {
        vector_resize(&profile->periods, profile->samples.count);
        vector_last(&profile->periods) = period;
    }
    if (count > 1) {
        vector_resize(&profile->repeats, profile->samples.count);
        vector_last(&profile->repeats) = count - 1;
    }
}

static void share_out(struct profile *profile, struct profile_sample sample, uint64_t count,
                      uint64_t amount)
{
    add_repeated(profile, sample, count - amount % count, amount / count);
    add_repeated(profile, sample, amount % count, amount / count + 1);
}

static uint64_t amount_of(const struct profile_activity *activity)
{
    if (activity->kind == ACTIVITY_THROW)
        return activity->count;
    bool is_time = activity->kind == ACTIVITY_MONITOR || activity->kind == ACTIVITY_CALL;
    return is_time ? activity->duration : activity->bytes;
}

void activity_add_samples(struct profile *profile, const struct profile_activity *activity,
                          uint32_t stack, struct profile_context context)
{
    uint64_t amount = amount_of(activity);
    if (!activity->count && !amount)
        return;
    if (!activity->count)
        context.flags |= CONTEXT_UNCOUNTED;
    struct profile_sample sample = {activity->time, stack, profile_add_context(profile, &context)};
    share_out(profile, sample, MAX(activity->count, 1), amount);
}

struct block_change {
    uint32_t process;
    const struct profile_activity *activity;
};

static int compare_blocks(const struct block_change *a, const struct block_change *b)
{
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->activity->address, b->activity->address);
}

static int compare_changes(const void *left, const void *right)
{
    const struct block_change *a = left;
    const struct block_change *b = right;
    int by_block = compare_blocks(a, b);
    if (by_block)
        return by_block;
    return a->activity->time != b->activity->time ? COMPARE(a->activity->time, b->activity->time)
                                                  : COMPARE(a->activity, b->activity);
}

/* `contexts` leads from those of blocks to those of leaks: the profile's index is gone by now. */
static void add_leak(struct profile *profile, const struct profile_activity *block,
                     struct map *contexts)
{
    struct profile_sample sample = profile->samples.items[block->sample];
    if (!map_get(contexts, sample.context)) {
        struct profile_context context = profile->contexts.items[sample.context];
        context.event = activity_event(profile, ACTIVITY_LEAK);
        map_put(contexts, sample.context, profile->contexts.count);
        vector_push(&profile->contexts, context);
    }
    sample.context = map_get(contexts, sample.context);
    share_out(profile, sample, block->count, block->bytes);
}

/* An address that is given out again was freed, even if we were not told. */
void activities_find_leaks(struct profile *profile)
{
    VECTOR(struct block_change) changes = {0};
    vector_each (activity, &profile->activities) {
        if (activity->address &&
            (activity->kind == ACTIVITY_MALLOC || activity->kind == ACTIVITY_FREE))
            vector_push(&changes, (struct block_change){profile_activity_process(profile, activity),
                                                        activity});
    }
    vector_sort(&changes, compare_changes);
    CLEANUP(map_free) struct map contexts = {0};
    for (size_t i = 0; i < changes.count; i++) {
        const struct block_change *change = &changes.items[i];
        bool is_last = i + 1 == changes.count || compare_blocks(change, change + 1) != 0;
        if (is_last && change->activity->kind == ACTIVITY_MALLOC && change->activity->count)
            add_leak(profile, change->activity, &contexts);
    }
    vector_free(&changes);
}

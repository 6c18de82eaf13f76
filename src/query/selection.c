#include "query/selection.h"

#include <string.h>

#include "base/units.h"
#include "query/idle.h"

/* Most stacks have one context, so a stack's first group is in an array, and the rest in a map. */
struct group_index {
    uint32_t *first;
    struct map others;
};

static struct sample_group *find_group(struct selection *selection, struct group_index *index,
                                       const struct profile_sample *sample)
{
    uint32_t first = index->first[sample->stack];
    if (first && selection->groups.items[first - 1].context == sample->context)
        return &selection->groups.items[first - 1];
    uint64_t key = map_pair(sample->stack, sample->context);
    uint32_t other = first ? map_get(&index->others, key) : 0;
    if (other)
        return &selection->groups.items[other - 1];
    vector_push(&selection->groups,
                (struct sample_group){.stack = sample->stack, .context = sample->context});
    if (first)
        map_put(&index->others, key, selection->groups.count);
    else
        index->first[sample->stack] = selection->groups.count;
    return &vector_last(&selection->groups);
}

/* Inline, or gcc finds that it has no effect, and drops the call. */
__attribute__((always_inline)) static inline void
prefetch_groups(const struct selection *selection, const struct group_index *index,
                const struct profile_sample *sample)
{
    __builtin_prefetch(&index->first[sample[2 * SAMPLE_LOOKAHEAD].stack]);
    uint32_t first = index->first[sample[SAMPLE_LOOKAHEAD].stack];
    if (first)
        __builtin_prefetch(&selection->groups.items[first - 1]);
    if (index->others.count) {
        uint64_t key = map_pair(sample[SAMPLE_LOOKAHEAD].stack, sample[SAMPLE_LOOKAHEAD].context);
        __builtin_prefetch(&index->others.entries[map_home(&index->others, key)]);
    }
}

static void gather(struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct group_index index = {.first = allocate_zeroed(profile->stacks.count, sizeof(uint32_t))};
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        const struct profile_context *context = &profile->contexts.items[sample->context];
        if (i + 2 * SAMPLE_LOOKAHEAD < profile->samples.count)
            prefetch_groups(selection, &index, sample);
        if (context->event != selection->choice.event)
            continue;
        uint64_t count = 1 + profile_sample_repeats(profile, i);
        bool is_counted = !(context->flags & CONTEXT_UNCOUNTED);
        selection->totals.of_event += is_counted ? count : 0;
        if (!selection->choice.contexts[sample->context] ||
            !selection->choice.states[sample->context])
            continue;
        if (selection->query->times.count)
            count = choice_count_times(&selection->choice, sample->time,
                                       count > 1 ? profile_sample_spacing(profile, i) : 0, count);
        if (!count)
            continue;
        struct sample_group *group = find_group(selection, &index, sample);
        uint64_t counted = is_counted ? count : 0;
        group->samples += counted;
        group->weight +=
            selection->weighs_by_period ? count * profile_sample_period(profile, i) : counted;
    }
    free(index.first);
    map_free(&index.others);
}

/* Such code does whatever its caller or its thread is for. */
static bool serves_others(enum tier tier)
{
    return tier == TIER_NATIVE || tier == TIER_RUNTIME;
}

static void find_traits(struct selection *selection)
{
    const struct profile *profile = selection->profile;
    selection->traits = allocate_zeroed(profile->stacks.count, sizeof *selection->traits);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        struct stack_origin origin = profile_stack_origin(profile, stack);
        const struct profile_frame *frame = &profile->frames.items[origin.recorded.frame];
        uint32_t flags = profile->functions.items[frame->function].flags;
        struct stack_traits traits = selection->traits[origin.recorded.parent];
        if (frame->tier == TIER_GC || frame->tier == TIER_COMPILER)
            traits.worker = frame->tier;
        else if (flags & FUNCTION_MANAGED)
            traits.worker = 0;
        traits.tier = serves_others(frame->tier) && traits.worker ? traits.worker : frame->tier;
        traits.unnamed |= (flags & FUNCTION_UNKNOWN) != 0;
        selection->traits[stack] = traits;
    }
    /* From the last, so that each reads a tier that is still as recorded. */
    for (size_t stack = profile->origins.count; stack-- > 1;)
        selection->traits[stack].tier =
            selection->traits[profile->origins.items[stack].innermost].tier;
}

/* After the idle threads are known: what a thread does outside the focus keeps it from being one.
 */
static void drop_transformed_away(struct selection *selection)
{
    size_t kept = 0;
    vector_each (group, &selection->groups) {
        enum stack_fate fate = profile_stack_origin(selection->profile, group->stack).fate;
        if (fate == STACK_KEPT)
            selection->groups.items[kept++] = *group;
        else
            selection->totals.dropped += group->samples;
        if (fate == STACK_OUT_OF_FOCUS &&
            selection_context(selection, group)->flags & SAMPLE_TRUNCATED)
            selection->totals.maybe_in_focus += group->samples;
    }
    selection->groups.count = kept;
}

static struct error *nothing_selected(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct error *error = error_new("no sample matches the selection");
    if (selection->totals.dropped)
        return error_with_fix(error,
                              "--focus and --exclude left none of %s; each sees the stacks as the "
                              "options before it left them.",
                              units_count(selection->totals.dropped).text);
    return error_with_fix(
        error,
        "The profile has %s samples in %s; `report --sections thread` shows whose they are%s.",
        units_count(selection->totals.of_event).text, units_time(profile->duration).text,
        profile->markers.count ? ", and `--sections marker` needs none" : "");
}

static void count_group(struct selection *selection, struct sample_group *group)
{
    const struct profile *profile = selection->profile;
    const struct profile_context *context = selection_context(selection, group);
    const struct stack_traits *traits = &selection->traits[group->stack];
    enum tier role = profile->threads.items[context->thread].role;
    group->tier = serves_others(traits->tier) && role ? role : traits->tier;

    uint32_t function = profile_stack_frame(profile, group->stack)->function;
    uint32_t flags = profile->functions.items[function].flags;
    struct selection_totals *totals = &selection->totals;
    totals->samples += group->samples;
    totals->weight += group->weight;
    totals->tiers[group->tier] += group->samples;
    if (flags & FUNCTION_UNKNOWN)
        totals->unresolved += group->samples;
    else if (flags & FUNCTION_MANAGED)
        totals->managed += group->samples;
    if (!traits->unnamed)
        totals->named += group->samples;
    if (!(context->flags & SAMPLE_TRUNCATED))
        totals->complete += group->samples;
}

struct error *selection_make(const struct profile *profile, const struct query *query,
                             struct selection *selection)
{
    *selection = (struct selection){.profile = profile, .query = query};
    TRY(choice_make(profile, query, &selection->choice));
    uint32_t activity = selection_event(selection)->activity;
    selection->weighs_by_period =
        query->weigh_by_period || (query->weighs_traced && activity && activity != ACTIVITY_THROW);
    gather(selection);
    if (query->without_idle)
        idle_leave_out(selection);
    if (profile->origins.count)
        drop_transformed_away(selection);
    find_traits(selection);
    vector_each (group, &selection->groups)
        count_group(selection, group);
    if (selection->totals.samples == 0 && selection->totals.of_event > 0 &&
        !query->samples_optional)
        return nothing_selected(selection);
    return NULL;
}

bool selection_is_wall(const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    return profile_event_is_sampled(event) && strcmp(event->name, "wall") == 0;
}

void selection_free(struct selection *selection)
{
    choice_free(&selection->choice);
    vector_free(&selection->groups);
    free(selection->traits);
}

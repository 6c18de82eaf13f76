#include "query/selection.h"

#include <string.h>

#include "base/units.h"
#include "query/groups.h"
#include "query/idle.h"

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
        traits.is_restored = profile_stack_frame(profile, stack)->flags & FRAME_RESTORED;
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
    groups_gather(selection);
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

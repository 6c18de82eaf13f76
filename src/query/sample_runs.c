#include "query/sample_runs.h"

#include "query/repeats.h"

static void use_chosen_parts(const struct selection *selection, struct selected_run run,
                             selected_run_user *use, void *context)
{
    if (!selection->query->times.count) {
        use(&run, context);
        return;
    }
    vector_each (range, &selection->choice.times) {
        uint64_t first = repeats_count_before(range->start, run.time, run.spacing, run.count);
        struct selected_run part = run;
        part.time += first * run.spacing;
        part.count = repeats_count_before(range->end, run.time, run.spacing, run.count) - first;
        if (part.count)
            use(&part, context);
    }
}

static int compare_runs(const void *left, const void *right)
{
    const struct selected_run *a = left;
    const struct selected_run *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->group, b->group);
}

void selected_runs_each(const struct selection *selection, selected_run_user *use, void *user)
{
    const struct profile *profile = selection->profile;
    CLEANUP(map_free) struct map groups = {0};
    for (size_t i = 0; i < selection->groups.count; i++) {
        const struct sample_group *group = &selection->groups.items[i];
        map_put(&groups, map_pair(group->stack, group->context), i + 1);
    }
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        const struct profile_context *context = &profile->contexts.items[sample->context];
        if (i + SAMPLE_LOOKAHEAD < profile->samples.count && groups.count) {
            const struct profile_sample *later = sample + SAMPLE_LOOKAHEAD;
            __builtin_prefetch(
                &groups.entries[map_home(&groups, map_pair(later->stack, later->context))]);
        }
        uint32_t group = map_get(&groups, map_pair(sample->stack, sample->context));
        if (!group)
            continue;
        struct selected_run run = {.time = sample->time,
                                   .count = 1 + profile_sample_repeats(profile, i),
                                   .spacing = profile_sample_spacing(profile, i),
                                   .period = profile_sample_period(profile, i),
                                   .group = group - 1,
                                   .thread = context->thread};
        run.weight =
            selection->weighs_by_period ? run.period : !(context->flags & CONTEXT_UNCOUNTED);
        use_chosen_parts(selection, run, use, user);
    }
}

static void keep_run(const struct selected_run *run, void *context)
{
    struct selected_runs *runs = context;
    vector_push(&runs->all, *run);
}

void selected_runs_find(const struct selection *selection, struct selected_runs *runs)
{
    *runs = (struct selected_runs){0};
    selected_runs_each(selection, keep_run, runs);
    vector_sort(&runs->all, compare_runs);
}

void selected_runs_free(struct selected_runs *runs)
{
    vector_free(&runs->all);
}

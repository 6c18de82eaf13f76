#include "query/threads.h"

static int heaviest_first(const void *left, const void *right)
{
    const struct thread_total *a = left;
    const struct thread_total *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->thread, b->thread);
}

void thread_totals_make(const struct selection *selection, struct thread_totals *totals)
{
    const struct profile *profile = selection->profile;
    *totals = (struct thread_totals){0};
    vector_resize(&totals->all, profile->threads.count);
    vector_each (group, &selection->groups) {
        struct thread_total *total =
            &totals->all.items[selection_context(selection, group)->thread];
        total->samples += group->samples;
        total->weight += group->weight;
        total->tiers[group->tier] += group->samples;
        state_split_add(&total->states, selection_context(selection, group), group->samples);
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct thread_total total = totals->all.items[i];
        bool is_mere_stand_in =
            profile->threads.items[i].is_whole_process && !total.samples && !total.weight;
        if (!selection->choice.threads[i] || is_mere_stand_in)
            continue;
        state_split_finish(&total.states);
        total.thread = &profile->threads.items[i];
        total.process = &profile->processes.items[total.thread->process];
        totals->all.items[kept++] = total;
    }
    totals->all.count = kept;
    vector_sort(&totals->all, heaviest_first);
}

void thread_totals_free(struct thread_totals *totals)
{
    vector_each (total, &totals->all)
        state_split_free(&total->states);
    vector_free(&totals->all);
}

/*
 * Samples point all over memory, so they are taken a block at a time, through short loops in which
 * the cache misses of many overlap.
 */
#include "query/groups.h"

#define BLOCK_SAMPLES 512

struct chosen_sample {
    const struct profile_sample *sample;
    uint64_t count;
    uint32_t group; /* from 1 */
};

struct block {
    struct chosen_sample chosen[BLOCK_SAMPLES];
    size_t count;
};

/* Most stacks have one context, so a stack's first group is in an array, and the rest in a map. */
struct group_index {
    struct first_group {
        uint32_t context;
        uint32_t group; /* from 1 */
    } * first;
    struct map others;
};

static void choose_block(struct selection *selection, size_t start, struct block *block)
{
    const struct profile *profile = selection->profile;
    const struct choice *choice = &selection->choice;
    size_t end = MIN(start + BLOCK_SAMPLES, profile->samples.count);
    size_t kept = 0;
    for (size_t i = start; i < end; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        const struct profile_context *context = &profile->contexts.items[sample->context];
        if (context->event != choice->event)
            continue;
        uint64_t count = 1 + profile_sample_repeats(profile, i);
        selection->totals.of_event += context->flags & CONTEXT_UNCOUNTED ? 0 : count;
        if (!choice->contexts[sample->context] || !choice->states[sample->context])
            continue;
        if (selection->query->times.count)
            count = choice_count_times(choice, sample->time,
                                       count > 1 ? profile_sample_spacing(profile, i) : 0, count);
        if (count)
            block->chosen[kept++] = (struct chosen_sample){sample, count, 0};
    }
    block->count = kept;
}

static uint64_t key_of(const struct profile_sample *sample)
{
    return map_pair(sample->stack, sample->context);
}

static uint32_t find_or_add_group(struct selection *selection, struct group_index *index,
                                  const struct profile_sample *sample)
{
    struct first_group *first = &index->first[sample->stack];
    uint32_t group =
        first->context == sample->context ? first->group : map_get(&index->others, key_of(sample));
    if (group)
        return group;
    vector_push(&selection->groups, (struct sample_group){.stack = sample->stack,
                                                          .context = sample->context,
                                                          .first_time = sample->time});
    group = selection->groups.count;
    if (first->group)
        map_put(&index->others, key_of(sample), group);
    else
        *first = (struct first_group){sample->context, group};
    return group;
}

static void find_groups(struct selection *selection, struct group_index *index, struct block *block)
{
    struct chosen_sample *rest[BLOCK_SAMPLES];
    size_t left = 0;
    for (size_t i = 0; i < block->count; i++) {
        struct chosen_sample *chosen = &block->chosen[i];
        struct first_group first = index->first[chosen->sample->stack];
        chosen->group = first.group;
        rest[left] = chosen;
        left += (first.context != chosen->sample->context) | !first.group;
    }
    const struct map *others = &index->others;
    for (size_t i = 0; i < left && others->count; i++)
        __builtin_prefetch(&others->entries[map_home(others, key_of(rest[i]->sample))]);
    for (size_t i = 0; i < left; i++)
        rest[i]->group = find_or_add_group(selection, index, rest[i]->sample);
}

static void add_block(struct selection *selection, const uint64_t *tail_starts,
                      const struct block *block)
{
    const struct profile *profile = selection->profile;
    struct sample_group *groups = selection->groups.items;
    for (size_t i = 0; i < block->count; i++) {
        __builtin_prefetch(&groups[block->chosen[i].group - 1].samples);
        __builtin_prefetch(&groups[block->chosen[i].group - 1].in_tail);
    }
    for (size_t i = 0; i < block->count; i++) {
        const struct chosen_sample *chosen = &block->chosen[i];
        const struct profile_sample *sample = chosen->sample;
        const struct profile_context *context = &profile->contexts.items[sample->context];
        struct sample_group *group = &groups[chosen->group - 1];
        uint64_t counted = context->flags & CONTEXT_UNCOUNTED ? 0 : chosen->count;
        group->samples += counted;
        group->weight +=
            selection->weighs_by_period
                ? chosen->count * profile_sample_period(profile, sample - profile->samples.items)
                : counted;
        group->first_time = MIN(group->first_time, sample->time);
        group->last_time = MAX(group->last_time, sample->time);
        group->in_tail += sample->time >= tail_starts[context->thread] ? counted : 0;
    }
}

void groups_gather(struct selection *selection)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE uint64_t *tail_starts = allocate_zeroed(profile->threads.count, sizeof *tail_starts);
    for (size_t i = 0; i < profile->threads.count; i++)
        tail_starts[i] =
            process_tail_start(&profile->processes.items[profile->threads.items[i].process]);
    AUTO_FREE struct first_group *first = allocate_zeroed(profile->stacks.count, sizeof *first);
    struct group_index index = {.first = first};
    for (size_t start = 0; start < profile->samples.count; start += BLOCK_SAMPLES) {
        struct block block;
        choose_block(selection, start, &block);
        find_groups(selection, &index, &block);
        add_block(selection, tail_starts, &block);
    }
    map_free(&index.others);
}

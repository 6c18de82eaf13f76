#include "query/quality.h"

#include "query/tree.h"

const char *problem_kind_name(enum problem_kind kind)
{
    static const char *const names[] = {
        [PROBLEM_NOTE] = "note",
        [PROBLEM_LOST] = "lost",
        [PROBLEM_THROTTLED] = "throttled",
        [PROBLEM_UNNAMED] = "unnamed",
        [PROBLEM_NO_SYMBOLS] = "no-symbols",
        [PROBLEM_TRUNCATED] = "truncated",
        [PROBLEM_ESTIMATED] = "estimated",
    };
    return names[kind];
}

/* For each problem, the first with the same words: merged recordings repeat them. */
static uint32_t *find_firsts(const struct profile *profile)
{
    uint32_t *firsts = allocate_zeroed(profile->problems.count, sizeof *firsts);
    AUTO_FREE uint32_t *by_key = allocate_zeroed(profile->problems.count, sizeof *by_key);
    CLEANUP(interner_free) struct interner keys = {0};
    for (uint32_t i = 1; i < profile->problems.count; i++) {
        const struct profile_problem *problem = &profile->problems.items[i];
        uintptr_t key[] = {(uintptr_t)problem->cause, (uintptr_t)problem->fix, problem->kind};
        uint32_t number = interner_add(&keys, key, sizeof key, NULL);
        if (!by_key[number])
            by_key[number] = i;
        firsts[i] = by_key[number];
    }
    return firsts;
}

static uint32_t enter_problem(struct tree *tree, uint32_t node, uint32_t problem)
{
    if (!problem || tree->nodes.items[node].row == problem)
        return node;
    return tree_child(tree, node, problem);
}

/* A call tree whose rows are problems: its totals count each once for a sample. */
static void count_samples(const struct selection *selection, const uint32_t *firsts,
                          uint64_t *samples)
{
    const struct profile *profile = selection->profile;
    CLEANUP(tree_free) struct tree tree;
    tree_init(&tree);
    AUTO_FREE uint32_t *node_of = allocate_zeroed(profile->stacks.count, sizeof *node_of);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        struct profile_stack recorded = profile_stack_origin(profile, stack).recorded;
        node_of[stack] = enter_problem(&tree, node_of[recorded.parent],
                                       firsts[profile->frames.items[recorded.frame].problem]);
    }
    vector_each (group, &selection->groups) {
        uint32_t node = enter_problem(&tree, node_of[group->stack],
                                      firsts[selection_context(selection, group)->problem]);
        tree.nodes.items[node].self += group->samples;
    }
    tree_sum(&tree);
    tree_link(&tree);
    tree_add_row_totals(&tree, samples, profile->problems.count);
}

static void count_losses(const struct selection *selection, const uint32_t *firsts,
                         uint64_t *samples, struct quality *quality)
{
    vector_each (loss, &selection->profile->losses) {
        if (!query_covers_time(selection->query, loss->time))
            continue;
        enum problem_kind kind = selection->profile->problems.items[loss->problem].kind;
        samples[firsts[loss->problem]] += loss->samples;
        quality->lost += kind == PROBLEM_LOST ? loss->samples : 0;
        quality->throttled += kind == PROBLEM_THROTTLED ? loss->samples : 0;
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct quality_problem *a = left;
    const struct quality_problem *b = right;
    int by_note = COMPARE(a->problem->kind == PROBLEM_NOTE, b->problem->kind == PROBLEM_NOTE);
    if (by_note)
        return by_note;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : COMPARE(a->problem, b->problem);
}

void quality_make(const struct selection *selection, struct quality *quality)
{
    const struct profile *profile = selection->profile;
    *quality = (struct quality){0};
    AUTO_FREE uint32_t *firsts = find_firsts(profile);
    AUTO_FREE uint64_t *samples = allocate_zeroed(profile->problems.count, sizeof *samples);
    count_samples(selection, firsts, samples);
    count_losses(selection, firsts, samples, quality);
    for (uint32_t i = 1; i < profile->problems.count; i++) {
        const struct profile_problem *problem = &profile->problems.items[i];
        if (firsts[i] == i && (samples[i] || problem->kind == PROBLEM_NOTE))
            vector_push(&quality->problems, (struct quality_problem){problem, samples[i]});
    }
    vector_sort(&quality->problems, largest_first);
}

const struct quality_problem *quality_largest(const struct quality *quality, uint64_t least)
{
    const struct quality_problem *doubt = NULL;
    vector_each (entry, &quality->problems) {
        enum problem_kind kind = entry->problem->kind;
        if (kind == PROBLEM_NOTE || entry->samples < least)
            continue;
        if (kind != PROBLEM_NO_SYMBOLS && kind != PROBLEM_ESTIMATED)
            return entry;
        if (!doubt)
            doubt = entry;
    }
    return doubt;
}

void quality_free(struct quality *quality)
{
    vector_free(&quality->problems);
}

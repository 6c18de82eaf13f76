#include "query/breakdown.h"

#include <string.h>

#include "base/text.h"
#include "profile/activities.h"

static void add_share(struct shares *shares, struct interner *keys, const struct share *share)
{
    bool added;
    uint32_t number = interner_add(keys, share, offsetof(struct share, count), &added);
    if (added) {
        vector_push(&shares->all, *share);
        return;
    }
    shares->all.items[number - 1].count += share->count;
    shares->all.items[number - 1].amount += share->amount;
}

static int largest_first(const void *left, const void *right)
{
    const struct share *a = left;
    const struct share *b = right;
    if (a->amount != b->amount)
        return COMPARE(b->amount, a->amount);
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->type != b->type ? strcmp(a->type, b->type) : memcmp(a->rows, b->rows, sizeof a->rows);
}

static void add_groups(struct breakdown *breakdown, size_t depth)
{
    const struct selection *selection = &breakdown->selection;
    const struct tree_node *nodes = breakdown->view.tree.nodes.items;
    CLEANUP(interner_free) struct interner types = {0};
    CLEANUP(interner_free) struct interner sites = {0};
    for (size_t i = 0; i < selection->groups.count; i++) {
        const struct sample_group *group = &selection->groups.items[i];
        const char *tags = selection_context(selection, group)->tags;
        struct share share = {.type = *tags ? text_after(tags, TYPE_LABEL) : tags,
                              .count = group->samples,
                              .amount = group->weight};
        breakdown->total.count += share.count;
        breakdown->total.amount += share.amount;
        add_share(&breakdown->types, &types, &share);
        /* The time of a hidden function goes to its caller, but its calls were not of that. */
        if (selection_event(selection)->activity == ACTIVITY_CALL &&
            profile_stack_origin(selection->profile, group->stack).innermost != group->stack)
            share.count = 0;
        uint32_t node = breakdown->view.node_of_group[i];
        for (size_t level = 0; level < depth && node; level++, node = nodes[node].parent)
            share.rows[level] = nodes[node].row;
        add_share(&breakdown->sites, &sites, &share);
    }
}

void breakdown_make(const struct selection *like, uint32_t kind, size_t depth,
                    struct breakdown *breakdown)
{
    *breakdown = (struct breakdown){.query = *like->query};
    uint32_t event = activity_event(like->profile, kind);
    if (!event)
        return;
    struct query *query = &breakdown->query;
    query->event = like->profile->events.items[event].name;
    query->weigh_by_period = query->samples_optional = true;
    query->without_idle = false;
    query->states.count = 0;
    /* The query's words have all been found once already. */
    error_free(selection_make(like->profile, query, &breakdown->selection));
    view_make(&breakdown->selection, &breakdown->view);
    add_groups(breakdown, depth);
    vector_sort(&breakdown->types.all, largest_first);
    vector_sort(&breakdown->sites.all, largest_first);
}

void breakdown_free(struct breakdown *breakdown)
{
    vector_free(&breakdown->types.all);
    vector_free(&breakdown->sites.all);
    view_free(&breakdown->view);
    selection_free(&breakdown->selection);
}

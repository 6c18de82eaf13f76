#include "query/view.h"

#include <string.h>

static uint32_t enter_row(struct view *view, uint32_t node, uint32_t row)
{
    if (rows_are_coarse(&view->rows) && view->tree.nodes.items[node].row == row)
        return node;
    return tree_child(&view->tree, node, row);
}

static uint32_t step(struct view *view, uint32_t parent_node, uint32_t stack)
{
    const struct selection *selection = view->selection;
    uint32_t row = view->rows.by == BY_TIER
                       ? rows_of_tier(&view->rows, selection->traits[stack].tier)
                       : rows_of_frame(&view->rows, selection->profile->stacks.items[stack].frame);
    uint32_t node = enter_row(view, parent_node, row);
    if (selection->traits[stack].is_restored && !rows_are_coarse(&view->rows))
        view->tree.nodes.items[node].is_restored = true;
    return node;
}

static void build_tree(struct view *view)
{
    const struct selection *selection = view->selection;
    const struct profile *profile = selection->profile;
    AUTO_FREE bool *used = allocate_zeroed(profile->stacks.count, sizeof *used);
    vector_each (group, &selection->groups)
        used[group->stack] = true;
    for (uint32_t stack = profile->stacks.count - 1; stack > 0; stack--)
        used[profile->stacks.items[stack].parent] |= used[stack];

    AUTO_FREE uint32_t *node_of = allocate_zeroed(profile->stacks.count, sizeof *node_of);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        if (used[stack] && !rows_ignore_stacks(&view->rows))
            node_of[stack] = step(view, node_of[profile->stacks.items[stack].parent], stack);
    }
    for (size_t i = 0; i < selection->groups.count; i++) {
        const struct sample_group *group = &selection->groups.items[i];
        uint32_t node = node_of[group->stack];
        /* A thread's role may give the sample a tier that no frame has. */
        if (view->rows.by == BY_TIER)
            node = enter_row(view, node, rows_of_tier(&view->rows, group->tier));
        if (rows_ignore_stacks(&view->rows))
            node = enter_row(view, node,
                             rows_of_context(&view->rows, selection_context(selection, group),
                                             selection->query->label_key));
        view->tree.nodes.items[node].self += group->weight;
        view->node_of_group[i] = node;
    }
    tree_sum(&view->tree);
    tree_link(&view->tree);
}

static void weigh_rows(struct view *view)
{
    const struct selection *selection = view->selection;
    struct row *rows = view->rows.all.items;
    size_t count = view->rows.all.count;
    AUTO_FREE uint64_t *totals = allocate_zeroed(count, sizeof *totals);
    AUTO_FREE uint64_t *by_tier = allocate_zeroed(count, TIER_COUNT * sizeof *by_tier);
    tree_add_row_totals(&view->tree, totals, count);
    for (size_t i = 0; i < selection->groups.count; i++) {
        const struct sample_group *group = &selection->groups.items[i];
        size_t row = view->tree.nodes.items[view->node_of_group[i]].row;
        uint64_t *tiers = &by_tier[row * TIER_COUNT];
        rows[row].self += group->weight;
        tiers[group->tier] += group->weight;
        if (tiers[group->tier] > tiers[rows[row].tier])
            rows[row].tier = group->tier;
    }
    for (uint32_t row = 1; row < count; row++) {
        rows[row].total = totals[row];
        if (totals[row])
            vector_push(&view->ranked, row);
    }
}

struct rank {
    const struct row *row;
};

static int hottest_first(const void *left, const void *right)
{
    const struct row *a = ((const struct rank *)left)->row;
    const struct row *b = ((const struct rank *)right)->row;
    if (a->self != b->self)
        return COMPARE(b->self, a->self);
    return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

static void rank_rows(struct view *view)
{
    VECTOR(struct rank) ranks = {0};
    vector_each (row, &view->ranked)
        vector_push(&ranks, (struct rank){view_row(view, *row)});
    vector_sort(&ranks, hottest_first);
    for (size_t i = 0; i < ranks.count; i++)
        view->ranked.items[i] = ranks.items[i].row - view->rows.all.items;
    vector_free(&ranks);
}

void view_make(const struct selection *selection, struct view *view)
{
    *view = (struct view){.selection = selection};
    view->node_of_group = allocate_zeroed(selection->groups.count + 1, sizeof(uint32_t));
    rows_init(&view->rows, selection->profile, selection->query->by);
    tree_init(&view->tree);
    build_tree(view);
    weigh_rows(view);
    rank_rows(view);
}

void view_free(struct view *view)
{
    rows_free(&view->rows);
    tree_free(&view->tree);
    free(view->node_of_group);
    vector_free(&view->ranked);
}

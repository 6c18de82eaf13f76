#include "query/diff/comparison.h"

#include <string.h>

#include "query/diff/comparison_rows.h"

struct error *comparison_check_query(const struct query *query)
{
    if (query->by != BY_ADDRESS)
        return NULL;
    return error_with_fix(error_new("addresses mean nothing in another run"), "Use --by line.");
}

/* Bare counts, as text formats have, are mostly samples by time. */
static bool is_bare_count(const struct profile_event *event)
{
    static const char *const names[] = {"samples", "before", "after"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(event->name, names[i]) == 0)
            return !profile_event_counts_time(event);
    }
    return false;
}

static struct error *agree_on_event(struct comparison *comparison,
                                    const struct selection *selection)
{
    const struct profile_event *event = selection_event(selection);
    bool is_bare = is_bare_count(event);
    const char *name = is_bare ? "samples" : event->name;
    const char *unit = selection->weighs_by_period && !is_bare ? event->unit : "samples";
    bool is_sampled = profile_event_is_sampled(event);
    if (!comparison->runs.count) {
        comparison->event = comparison_text(comparison, name);
        comparison->unit = comparison_text(comparison, unit);
        comparison->follows_speed =
            is_sampled && (is_bare || profile_event_counts_time(event) || strstr(name, "cycles"));
        comparison->counts_samples = true;
    }
    comparison->counts_samples &= is_sampled && !(event->flags & EVENT_IS_AMOUNT);
    if (strcmp(unit, comparison->unit) != 0)
        return error_with_fix(
            error_new("it measures %s, and the first file %s", unit, comparison->unit),
            "Choose one event with --event, or compare counts with --weight samples.");
    if (strcmp(name, comparison->event) != 0)
        warn_user("comparing '%s' with '%s'; --event chooses one", comparison->event, name);
    return NULL;
}

/* A file of amounts hides its samples, but where they weighed alike, each amount is a multiple. */
static uint64_t amount_of_sample(const struct selection *selection)
{
    if (!(selection_event(selection)->flags & EVENT_IS_AMOUNT))
        return 1;
    uint64_t divisor = 0;
    vector_each (group, &selection->groups) {
        for (uint64_t rest = group->samples; rest;) {
            uint64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
    }
    return MAX(divisor, 1);
}

/* Where periods vary, the heavy samples decide how far a sum may be off. */
static double grain_of(const struct selection *selection)
{
    double squares = 0;
    vector_each (group, &selection->groups)
        squares += (double)group->weight * (double)group->weight / (double)MAX(group->samples, 1);
    return squares / (double)selection->totals.weight;
}

struct error *comparison_add(struct comparison *comparison, enum side side, const struct view *view)
{
    const struct selection *selection = view->selection;
    if (!selection->totals.weight)
        return error_with_fix(error_new("it has no samples"),
                              "`jitsight report` shows what it has.");
    TRY(agree_on_event(comparison, selection));
    comparison->by = view->rows.by;
    comparison->run_counts[side]++;
    uint64_t amount = amount_of_sample(selection);
    vector_push(&comparison->runs,
                (struct compared_run){.side = side,
                                      .samples = selection->totals.samples / amount,
                                      .weight = (double)selection->totals.weight,
                                      .grain = grain_of(selection) * (double)amount});
    struct compared_run *run = &vector_last(&comparison->runs);
    vector_each (loss, &selection->profile->losses)
        run->lost += query_covers_time(selection->query, loss->time) ? loss->samples : 0;
    AUTO_FREE uint32_t *matches = comparison_match_rows(comparison, view);
    vector_each (node, &view->tree.nodes) {
        vector_push(&run->nodes, *node);
        vector_last(&run->nodes).row = matches[node->row];
    }
    return NULL;
}

/* On the way, each node's `row` becomes its node in the common tree. */
static void graft(struct tree *tree, struct compared_run *run, const uint32_t *pools)
{
    for (size_t i = 1; i < run->nodes.count; i++) {
        struct tree_node *node = &run->nodes.items[i];
        if (!node->total)
            continue;
        node->row = tree_child(tree, run->nodes.items[node->parent].row, pools[node->row]);
        tree->nodes.items[node->row].self += node->self;
        if (node->self)
            vector_push(&run->leaves, (struct compared_leaf){node->row, node->self});
    }
    vector_free(&run->nodes);
}

static void tally(struct comparison *comparison, struct compared_run *run)
{
    struct tree *tree = &comparison->tree;
    run->self = allocate_zeroed(comparison->rows.count, sizeof *run->self);
    run->total = allocate_zeroed(comparison->rows.count, sizeof *run->total);
    vector_each (node, &tree->nodes)
        node->self = node->total = 0;
    vector_each (leaf, &run->leaves) {
        tree->nodes.items[leaf->node].self += leaf->weight;
        run->self[tree->nodes.items[leaf->node].row] += leaf->weight;
    }
    tree_sum(tree);
    tree_add_row_totals(tree, run->total, comparison->rows.count);
}

void comparison_finish(struct comparison *comparison)
{
    AUTO_FREE uint32_t *pools = comparison_pool_rows(comparison);
    tree_init(&comparison->tree);
    vector_each (run, &comparison->runs)
        graft(&comparison->tree, run, pools);
    tree_sum(&comparison->tree);
    tree_link(&comparison->tree);
    vector_each (run, &comparison->runs)
        tally(comparison, run);
}

void comparison_free(struct comparison *comparison)
{
    vector_each (run, &comparison->runs) {
        vector_free(&run->nodes);
        vector_free(&run->leaves);
        free(run->self);
        free(run->total);
    }
    vector_free(&comparison->runs);
    vector_free(&comparison->rows);
    tree_free(&comparison->tree);
    catalogue_free(&comparison->catalogue);
    interner_free(&comparison->row_keys);
}

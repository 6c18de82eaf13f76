/*
 * A selection as rows and a call tree: what every table, tree and export shows. Each stack of the
 * profile takes one step from its parent's node to its own, so the cost follows the number of
 * distinct stacks, and whatever reshapes stacks does so in that step.
 */
#pragma once

#include "query/rows.h"
#include "query/selection.h"
#include "query/tree.h"

struct view {
    const struct selection *selection;
    struct rows rows;
    struct tree tree;        /* top-down */
    uint32_t *node_of_group; /* beside the selection's groups */
    VECTOR(uint32_t) ranked; /* the rows that have weight, by self and then total */
};

void view_make(const struct selection *selection, struct view *view);
void view_free(struct view *view);

static inline const struct row *view_row(const struct view *view, uint32_t row)
{
    return &view->rows.all.items[row];
}

#include "query/calls.h"

#include <string.h>

#define CALLEE_AND_CALLER 2

static int most_frequent_first(const void *left, const void *right)
{
    const struct caller *a = left;
    const struct caller *b = right;
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : strcmp(a->row->name, b->row->name);
}

static int slowest_first(const void *left, const void *right)
{
    const struct row *a = ((const struct callee *)left)->row;
    const struct row *b = ((const struct callee *)right)->row;
    if (a->self != b->self)
        return COMPARE(b->self, a->self);
    return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

void calls_make(const struct selection *like, struct calls *calls)
{
    *calls = (struct calls){0};
    breakdown_make(like, ACTIVITY_CALL, CALLEE_AND_CALLER, &calls->breakdown);
    const struct view *view = &calls->breakdown.view;
    if (!calls->breakdown.sites.all.count)
        return;
    vector_resize(&calls->functions, view->rows.all.count);
    vector_each (site, &calls->breakdown.sites.all) {
        struct callee *callee = &calls->functions.items[site->rows[0]];
        callee->calls += site->count;
        if (site->rows[1] && site->count)
            vector_push(&callee->callers,
                        (struct caller){view_row(view, site->rows[1]), site->count});
    }
    size_t kept = 0;
    for (uint32_t row = 1; row < view->rows.all.count; row++) {
        struct callee callee = calls->functions.items[row];
        callee.row = view_row(view, row);
        vector_sort(&callee.callers, most_frequent_first);
        if (callee.calls || callee.row->total)
            calls->functions.items[kept++] = callee;
    }
    calls->functions.count = kept;
    vector_sort(&calls->functions, slowest_first);
}

void calls_free(struct calls *calls)
{
    vector_each (callee, &calls->functions)
        vector_free(&callee->callers);
    vector_free(&calls->functions);
    breakdown_free(&calls->breakdown);
}

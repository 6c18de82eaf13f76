/*
 * One kind of activity that has stacks, by type and by site. It is a selection and a view of that
 * kind's event, so whatever chooses samples or reshapes stacks applies to it as well.
 */
#pragma once

#include "query/view.h"

#define SITE_DEPTH 4

/* `amount` is in the event's unit. */
struct share {
    const char *type;          /* empty if the kind has none */
    uint32_t rows[SITE_DEPTH]; /* a site's frames in the view, from the innermost; then 0 */
    uint64_t count;
    uint64_t amount;
};

struct shares {
    VECTOR(struct share) all; /* the largest first */
};

/* Its parts point at each other, so it must not be moved. */
struct breakdown {
    struct query query;
    struct selection selection;
    struct view view;
    struct share total;
    struct shares types;
    struct shares sites;
};

/* Chooses as `like` does. A site is a type and the innermost `depth` frames. */
void breakdown_make(const struct selection *like, uint32_t kind, size_t depth,
                    struct breakdown *breakdown);
void breakdown_free(struct breakdown *breakdown);

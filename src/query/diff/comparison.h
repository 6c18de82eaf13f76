/*
 * Several runs, before and after a change, over one table of rows and one tree. It keeps nothing of
 * a view, so a profile may be freed once it is added. changes.h draws the conclusions.
 */
#pragma once

#include "query/diff/catalogue.h"
#include "query/view.h"

enum side {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDE_COUNT
};

/* As the latest run that has it describes it. Its weights are unused. */
struct compared_row {
    struct row row;
    uint32_t function; /* in the catalogue */
};

struct compared_leaf {
    uint32_t node;
    uint64_t weight;
};

struct compared_run {
    enum side side;
    uint64_t samples;
    uint64_t lost;
    double weight;
    double grain;                        /* what one sample weighs */
    VECTOR(struct tree_node) nodes;      /* its own tree, until the comparison is finished */
    VECTOR(struct compared_leaf) leaves; /* then these, in the common tree */
    uint64_t *self;                      /* and these, by row */
    uint64_t *total;
};

/* All zero is empty. */
struct comparison {
    VECTOR(struct compared_run) runs;
    size_t run_counts[SIDE_COUNT];
    VECTOR(struct compared_row) rows; /* row 0 is none */
    struct tree tree;                 /* only its shape: the weights are in the runs */
    enum grouping by;
    const char *event;
    const char *unit;
    bool follows_speed;  /* a slower machine makes more of this event */
    bool counts_samples; /* rather than amounts or estimates, whose error is unknown */
    struct catalogue catalogue;
    struct interner row_keys;
};

/* Refuses groupings that mean nothing in another run. */
struct error *comparison_check_query(const struct query *query);

/* Fails for a view without samples, or of another event than the earlier ones. */
struct error *comparison_add(struct comparison *comparison, enum side side,
                             const struct view *view);

/* Each side has a run. */
void comparison_finish(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

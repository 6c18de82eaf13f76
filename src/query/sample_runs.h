/* The single samples behind a selection's groups, for whatever needs their times. */
#pragma once

#include "query/selection.h"

/* `count` samples like each other, `spacing` apart. */
struct selected_run {
    uint64_t time;
    uint64_t count;
    uint64_t spacing;
    uint64_t period; /* of each */
    uint64_t weight; /* of each, as the selection weighs */
    uint32_t group;
    uint32_t thread;
};

struct selected_runs {
    VECTOR(struct selected_run) all;
};

/* In the profile's order, and with no room taken for them. */
typedef void selected_run_user(const struct selected_run *run, void *context);
void selected_runs_each(const struct selection *selection, selected_run_user *use, void *user);

/* By thread, and then by time. A run that the chosen times cut comes in parts. */
void selected_runs_find(const struct selection *selection, struct selected_runs *runs);
void selected_runs_free(struct selected_runs *runs);

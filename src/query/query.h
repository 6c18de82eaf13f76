/*
 * What a reading command asks of a profile, as plain data: which samples, how they weigh, and what
 * counts as one row. All zero asks for every sample of the first event, by function.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"
#include "profile/profile.h"

enum grouping {
    BY_FUNCTION,
    BY_LINE,
    BY_TIER,
    BY_COMPILATION,
    BY_FILE,
    BY_MODULE,
    BY_ADDRESS,
    BY_STATE,
    BY_LABEL,
};

/* By enum grouping, and then NULL. */
extern const char *const grouping_names[];

/* By enum thread_state. */
extern const char *const state_names[THREAD_STATE_COUNT];

/* From the start of the profile; `end` is not part of it. */
struct time_range {
    uint64_t start;
    uint64_t end;
};

enum transform_kind {
    TRANSFORM_FOCUS,
    TRANSFORM_EXCLUDE,
    TRANSFORM_HIDE,
    TRANSFORM_FLATTEN,
    TRANSFORM_COLLAPSE_RECURSION,
    TRANSFORM_NO_INLINE,
};

/* See transforms.h. */
struct transform {
    enum transform_kind kind;
    const char *pattern; /* see pattern.h; NULL for the kinds that take none */
};

/* A sample must match one item of each list that is not empty. The texts stay the caller's. */
struct query {
    VECTOR(const char *) processes; /* a pid or a name */
    VECTOR(const char *) threads;   /* a tid or a name */
    VECTOR(struct time_range) times;
    VECTOR(const char *) states;         /* a state or a system call */
    VECTOR(const char *) labels;         /* KEY=VALUE or KEY; each key is a list of its own */
    VECTOR(struct transform) transforms; /* in the order in which they apply */
    const char *event;
    bool without_idle;     /* see idle.h */
    bool samples_optional; /* what is asked for is no sample, so none need match */
    enum grouping by;
    const char *label_key; /* for BY_LABEL; NULL for all labels at once */
    bool weigh_by_period;
    bool has_weight;    /* the user has said how to weigh */
    bool weighs_traced; /* by period, if the event is traced bytes or time */
    bool with_details;  /* loads what profile/code_details.h tells of */
    struct naming naming;
};

/* "1s-2.5s", "500ms-" or "-3s". In "100-200ms" the unit serves both ends. */
struct error *time_range_parse(const char *text, struct time_range *range);

static inline bool query_covers_time(const struct query *query, uint64_t time)
{
    for (size_t i = 0; i < query->times.count; i++) {
        if (time >= query->times.items[i].start && time < query->times.items[i].end)
            return true;
    }
    return query->times.count == 0;
}

void query_free(struct query *query);

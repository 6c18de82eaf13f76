/* The markers of a selection's threads and labels that start in its times. */
#pragma once

#include "query/selection.h"

#define MARKER_TEXTS_KEPT 3

/* All that have one category and one name. */
struct marker_kind {
    const char *category;
    const char *name;
    uint64_t count;
    uint64_t with_stack;
    uint64_t intervals; /* the others are instants */
    uint64_t total_ns;
    uint64_t maximum_ns;
    const char *texts[MARKER_TEXTS_KEPT]; /* the first that differ */
    size_t text_count;
    bool has_more_texts;
};

struct markers {
    VECTOR(struct profile_marker) all; /* the earliest first */
    VECTOR(struct marker_kind) kinds;  /* the longest in all first, then the most frequent */
};

bool marker_is_chosen(const struct selection *selection, const struct profile_marker *marker,
                      bool with_runtime);

void markers_make(const struct selection *selection, bool with_runtime, struct markers *markers);
void markers_free(struct markers *markers);

/* Of the intervals. */
static inline uint64_t marker_kind_mean_ns(const struct marker_kind *kind)
{
    return kind->intervals ? kind->total_ns / kind->intervals : 0;
}

/*
 * The latest of each record that outlasts a segment: events, processes, runtimes, threads,
 * counters and coverages. A new segment states them again, and so can be read without those before.
 * All zero is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "trace/batch.h"

enum roster_list {
    ROSTER_EVENTS,
    ROSTER_PROCESSES,
    ROSTER_RUNTIMES,
    ROSTER_THREADS,
    ROSTER_COUNTERS,
    ROSTER_COVERAGES,
    ROSTER_LIST_COUNT,
};

struct roster {
    struct map lists[ROSTER_LIST_COUNT]; /* of struct record, with copies of their texts */
};

/* Records of other types are passed over. */
void roster_keep(struct roster *roster, const struct record *record);

/* Forgets each process and thread that `lives` denies, and all else that is such a process's. */
void roster_prune(struct roster *roster,
                  bool (*lives)(const void *context, const struct record *record),
                  const void *context);

void roster_restate(const struct roster *roster, struct batch *batch);
void roster_free(struct roster *roster);

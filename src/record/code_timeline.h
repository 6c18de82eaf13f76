/*
 * Keeps a process's JIT code as it stood at the sample in hand. Sources are read ahead of the
 * samples, so their events wait here for their time. One that comes after its time, from a JIT that
 * buffers its file, corrects the samples that were written meanwhile.
 */
#pragma once

#include "jit/code.h"

struct subject;

/* All zero is empty. */
struct code_timeline {
    VECTOR(struct waiting_event) heap;
    uint64_t arrivals;
    uint64_t time;       /* that it has advanced to */
    uint64_t changed_at; /* the latest event that it has applied */
};

void code_timeline_add(struct subject *subject, const struct code_event *event);

/* Adds each event that it is given. */
struct code_sink code_timeline_sink(struct subject *subject);

/* Applies the events up to and including `time`. */
void code_timeline_advance(struct subject *subject, uint64_t time);

/* The tags that events which still wait will have given the thread by `time`; NULL if none do. */
const char *code_timeline_tags_ahead(const struct code_timeline *timeline, uint32_t tid,
                                     uint64_t time);

/* Ends at once whatever overlaps the range. `time` 0 is the present. */
void code_timeline_unload(struct subject *subject, uint64_t start, uint64_t end, uint64_t time);

/* A binary is mapped there now. Ends all code but what a later list still has. */
void code_timeline_cover(struct subject *subject, uint64_t start, uint64_t end);

void code_timeline_free(struct code_timeline *timeline);

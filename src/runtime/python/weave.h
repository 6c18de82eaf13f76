/*
 * Puts a sample's Python frames among its C frames. The C frame that holds a run's anchor is that
 * run of the evaluator, whatever its symbol, and gives way to the run's Python frames.
 */
#pragma once

#include "runtime/python/snapshot.h"
#include "unwind/walk.h"

struct weave {
    struct snapshot snapshot;
    bool is_captured; /* else the sample came without */
    size_t next_run;
};

/* Before each walk. `capture` is NULL if there is none. */
void weave_begin(struct weave *weave, const struct capture *capture, uint64_t time);

/* Steps over a C frame of the interpreter. */
enum step weave_step(struct weave *weave, struct walk *walk, const struct place *place,
                     bool is_evaluator);

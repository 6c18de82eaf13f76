/*
 * The stacks of one segment of a recording. A correction may come long after its samples, so these
 * hold the file's own stacks until the segment ends, and only then get the profile's.
 * All zero is empty.
 */
#pragma once

#include "base/error.h"
#include "profile/corrections.h"
#include "profile/id_table.h"
#include "profile/profile.h"

struct segment {
    size_t first_sample;
    struct id_table location_ids;      /* to places in `frame_lists` */
    VECTOR(uint32_t) frame_lists;      /* the frames of each location, outermost first, then 0 */
    struct map tail_calls;             /* to such places too, by a location and its callee's code */
    struct id_table stack_ids;         /* to `nodes` */
    VECTOR(struct segment_node) nodes; /* node 0 is the root of all */
    bool has_rootless;
    struct corrections corrections;
};

/* A node whose definition, or whose ancestor's, is missing has lost its root. */
struct segment_node {
    uint32_t parent;
    uint32_t location; /* the file's id */
    bool rootless;
};

/* The frames that stand in for what a recording does not say. */
struct stand_ins {
    uint32_t truncated;
    uint32_t missing;      /* for a location or stack whose definition was lost */
    uint32_t empty;        /* for a sample with no stack */
    uint32_t missing_root; /* no frame, but the problem of a stack that was not all defined */
};

/* A location is defined by its start, then each of its frames, then its end. */
void segment_start_location(struct segment *segment, uint64_t id);
void segment_add_frame(struct segment *segment, uint32_t frame);
void segment_end_location(struct segment *segment);

/* In place of a start: the frames that tail calls hid. `callee` is the profile's code. */
void segment_start_tail_call(struct segment *segment, uint32_t location, uint32_t callee);

/* The physical frame of a location, or 0. */
uint32_t segment_first_frame(const struct segment *segment, uint64_t id);

void segment_add_stack(struct segment *segment, const struct stack_record *record);

/* Gives the segment's samples their stacks, and starts the next segment. */
struct error *segment_close(struct segment *segment, struct profile *profile,
                            const struct stand_ins *stand_ins);

void segment_free(struct segment *segment);

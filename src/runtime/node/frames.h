/* Stepping over V8's frames: interpreted, compiled and built in. */
#pragma once

#include "base/map.h"
#include "runtime/node/build.h"
#include "runtime/node/finder.h"
#include "runtime/node/inlining.h"
#include "runtime/runtime.h"

struct node_frames {
    struct runtime_host *host;
    const struct process *process;
    struct node_build build;
    uint64_t bias;        /* of the mapping whose builtins V8 lists */
    struct map ways_out;  /* of builtins, by address in the binary */
    struct v8_heap heap;  /* its `memory` is NULL if this V8 cannot be read, or in a replay */
    struct finder finder; /* its `heap` is NULL unless names come from there */
    struct node_inlining inlining;
    const struct problem *unnamed; /* why an interpreted function has no name */
    bool has_constant_bytecode;
};

/* V8 has listed a builtin there. */
void node_frames_see_builtin(struct node_frames *frames, uint64_t address);

enum step node_frames_step(struct node_frames *frames, struct walk *walk,
                           const struct place *place);

void node_frames_free(struct node_frames *frames);

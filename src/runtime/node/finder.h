/*
 * Names the frames of a Node that has no hook, from its heap. That is read some milliseconds after
 * the sample, and the collector may have put other code at the address meanwhile. So code names a
 * frame only if it was seen there both before and after the sample, or if the frame's own function
 * vouches for it.
 */
#pragma once

#include "base/range_map.h"
#include "runtime/node/found_code.h"
#include "unwind/walk.h"

/* Set `heap`, and zero the rest. */
struct finder {
    struct v8_heap *heap;
    struct bytecode_sizes sizes;
    struct range_map sightings;
    size_t bytes;                  /* about what they take */
    VECTOR(struct code *) retired; /* the present walk may still use them */
    struct map barren;             /* by page: until when it is taken to hold none of the heap */
};

/* Both are NULL for an address of which there is no sign that it is V8's. */
struct finding {
    struct code *code;
    const struct problem *problem;
};

/* For the frame that the walk has reached. */
struct finding finder_machine_code(struct finder *finder, struct walk *walk, uint64_t address);
struct finding finder_bytecode(struct finder *finder, struct walk *walk, uint64_t bytecode);

/* Why a caller that V8 made has no code in the heap. */
const struct problem *finder_explain_caller(struct finder *finder, struct walk *walk);

bool finder_owns_problem(const struct problem *problem);

/* Between walks. */
void finder_tidy(struct finder *finder);

void finder_free(struct finder *finder);

/*
 * The labels of jitsight.h in one thread's stack.
 *
 * An open label's first word is made from its own address, and the label and its parent point at
 * each other. A popped one has lost that word, a half-written one has not been linked yet, and one
 * that a jump has left behind has been unlinked. Only the frames that the walk went through are
 * searched, so nothing beyond the thread's root is seen.
 */
#pragma once

#include "base/map.h"
#include "unwind/outer_history.h"

struct label {
    uint64_t address;
    uint64_t parent;
    uint64_t child;
    uint64_t site; /* the instruction that pushed it, or 0 */
    uint64_t name;
    uint32_t line;
    uint32_t frame; /* the index in the walk of the frame that it is in */
    bool is_live;   /* read from the running process, and not from the sample's copy */
    bool is_linked;
};

/* Where one step of a walk began. */
struct label_step {
    uint64_t sp;
    uint32_t frame;
    bool interrupted;
};

/* All zero is ready for use. */
struct label_finder {
    VECTOR(struct label_step) steps;
    VECTOR(struct label) candidates; /* from the innermost frame outwards */
    struct map by_address;           /* one more than an index into them */
    VECTOR(struct label) labels;     /* the result, from the outermost inwards */
    VECTOR(struct frame) fingerprints;
};

/* Before each step of a walk. */
static inline void label_finder_step(struct label_finder *finder, const struct walk *walk)
{
    vector_push(&finder->steps, (struct label_step){walk->registers.value[X86_SP],
                                                    walk->frames.count, walk->interrupted});
}

/*
 * After a walk that stayed in the copy, or has been cut back to it. With `trusts_loose_ends`,
 * labels count though their parent is out of sight: for a truncated walk, in a process that never
 * jumps.
 */
void label_finder_search_copy(struct label_finder *finder, const struct walk *walk,
                              bool trusts_loose_ends);

/* After a walk that reached the root in the live process. False if its labels have changed. */
bool label_finder_search_live(struct label_finder *finder, const struct walk *walk,
                              struct outer_history *history);

void label_finder_free(struct label_finder *finder);

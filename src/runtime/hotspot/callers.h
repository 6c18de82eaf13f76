/*
 * Moving on to a frame's caller. A rule proposes one, and it is taken only if it is a place that
 * such a frame can return to: the JVM knows each call that compiled code makes.
 */
#pragma once

#include "runtime/hotspot/blob.h"

#define WORD UINT64_C(8)

struct caller {
    uint64_t pc;
    uint64_t sp; /* as it was before the call, and before an adapter made room for arguments */
    uint64_t bp;
    bool has_bp;
    uint64_t slot; /* where the pc was read, or 0 */
};

enum callee {
    CALLEE_METHOD, /* called only where the JVM has a record */
    CALLEE_STUB,   /* from any call instruction */
    /* A method, if its caller's own frame checks out too: for choosing among stack pointers. */
    CALLEE_UNSURE,
};

extern const struct problem problem_between_frames;
extern const struct problem problem_virtual_thread;

/* With the return address at `slot`, the stack pointer just above it, and rbp as it is. */
struct caller caller_at_slot(struct walk *walk, uint64_t slot);

/* The same, for a frame that has saved rbp just below. */
struct caller caller_of_frame(struct walk *walk, uint64_t slot);

/* By what the instructions so far have done. The pc is 0 if the shape is unknown. */
struct caller caller_by_shape(struct walk *walk, const struct frame_shape *shape);

/* Moves the walk there, if the caller is sound. */
bool caller_enter(struct jvm *jvm, struct walk *walk, struct caller caller, enum callee callee);

/* The same, from a frame of the blob's own size that has `pushed` more bytes on top. */
bool caller_enter_by_size(struct jvm *jvm, struct walk *walk, const struct blob *blob,
                          int64_t pushed, enum callee callee);

/* The same, from interrupted code that has only its return address on the stack. */
bool caller_enter_frameless(struct jvm *jvm, struct walk *walk);

/*
 * One stack walk under way, as a runtime's own rule sees it. A step adds the frames that stand at
 * the present registers, and then moves the registers to the caller.
 */
#pragma once

#include "target/process.h"
#include "unwind/frame_shape.h"
#include "unwind/problem.h"

/* One physical frame. */
struct frame {
    uint64_t address;    /* in the process; for a caller, the last byte of its call */
    uint64_t offset;     /* into the code; without code, the address in the image's binary */
    struct code *code;   /* or NULL */
    struct image *image; /* or NULL */
    const struct problem *problem; /* why it has no name, or why the name is in doubt */
};

struct stack_read {
    uint64_t address;
    uint64_t word;
};

struct walk {
    struct process *process;
    uint32_t tid;
    uint64_t time;
    struct registers registers;  /* X86_PC and X86_SP are always known */
    bool interrupted;            /* the pc is the next instruction to run, and no return address */
    VECTOR(struct frame) frames; /* from the innermost outwards */
    VECTOR(struct stack_read) reads;
    const struct problem *failure;
    const struct problem *doubt; /* why the stack, though likely right, is unproven */
    struct stack_reader *stack;
    struct site_cache *sites;
};

enum step {
    STEP_DECLINED, /* not this runtime's frame; nothing has changed */
    STEP_DONE,
    STEP_ROOT,   /* that was the outermost frame */
    STEP_FAILED, /* the stack is truncated; `failure` may say why */
};

/* A word of the stack as it was at the sample. */
bool walk_read(struct walk *walk, uint64_t address, uint64_t *word);

/* Adds the frame at `place`: its JIT code, else its binary, else an unknown one. */
void walk_add(struct walk *walk, const struct place *place);

/*
 * Adds a frame of which only the address is known, such as a bytecode's. It gets its name if code
 * is announced later that stood there at this time.
 */
void walk_add_unnamed(struct walk *walk, uint64_t address, const struct problem *problem);

/*
 * Leaves the frame at `place` by the best means there is: unwind table, instructions, rbp. Reading
 * instructions assumes a function that is called at its first byte and builds its own frame.
 */
enum step walk_leave(struct walk *walk, const struct place *place);

/* Leaves a frame that has linked itself: the caller's rbp is at rbp, its pc just above. */
enum step walk_leave_by_frame_pointer(struct walk *walk);

/*
 * Leaves a frame whose return address is in the stack at `slot`. The caller's sp is just above it,
 * and its rbp is `frame_pointer`; all other registers become unknown.
 */
enum step walk_return(struct walk *walk, uint64_t slot, uint64_t frame_pointer);

/* What the instructions at `place`, from their function's first up to the pc, did to the stack. */
struct frame_shape walk_frame_shape(struct walk *walk, const struct place *place);

/* Leaves a frame of that shape. STEP_DECLINED unless this leads to the instruction after a call. */
enum step walk_leave_by_shape(struct walk *walk, const struct frame_shape *shape);

/* Sets `failure`, unless a deeper cause is known already. */
enum step walk_fail(struct walk *walk, const struct problem *problem);

/* Goes to a caller that a runtime has worked out. `frame_pointer` is NULL if that is unknown. */
enum step walk_enter(struct walk *walk, uint64_t pc, uint64_t sp, const uint64_t *frame_pointer);

/* Whether `pc` is in code, and follows a call as far as can be seen. */
bool walk_is_return_address(struct walk *walk, uint64_t pc);

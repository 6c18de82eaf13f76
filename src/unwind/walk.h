/*
 * One stack walk under way, as a runtime's own rule sees it. A step adds the frames that stand at
 * the present registers, and then moves the registers to the caller.
 */
#pragma once

#include "target/process.h"
#include "unwind/problem.h"

/* One physical frame. */
struct frame {
    uint64_t address;    /* in the process; for a caller, the last byte of its call */
    uint64_t offset;     /* into the code; without code, the address in the image's binary */
    struct code *code;   /* or NULL */
    struct image *image; /* or NULL */
    const struct problem *problem; /* why it has no name, or why the name is in doubt */
};

struct walk {
    struct process *process;
    uint32_t tid;
    uint64_t time;
    struct registers registers;  /* X86_PC and X86_SP are always known */
    bool interrupted;            /* the pc is the next instruction to run, and no return address */
    VECTOR(struct frame) frames; /* from the innermost outwards */
    const struct problem *failure;
    struct stack_reader *stack;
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

/* Leaves the frame at `place` by the best means there is: unwind table, instructions, rbp. */
enum step walk_leave(struct walk *walk, const struct place *place);

/* Leaves a frame that has linked itself: the caller's rbp is at rbp, its pc just above. */
enum step walk_leave_by_frame_pointer(struct walk *walk);

/*
 * Leaves a frame whose return address is in the stack at `slot`. The caller's sp is just above it,
 * and its rbp is `frame_pointer`; all other registers become unknown.
 */
enum step walk_return(struct walk *walk, uint64_t slot, uint64_t frame_pointer);

/*
 * What the instructions of `place->code`, from its first up to the pc, have done to the stack. All
 * offsets are in bytes.
 */
struct frame_shape {
    bool known;
    bool return_by_sp; /* the return address is at sp + sp_offset */
    bool return_by_bp; /* ... at rbp + bp_offset */
    bool bp_saved;     /* the caller's rbp is at the return address's slot + saved_bp_offset */
    bool bp_lost;      /* it is neither saved nor still in rbp */
    uint8_t return_register; /* holds the return address, or X86_REGISTER_COUNT */
    int32_t sp_offset;
    int32_t bp_offset;
    int32_t saved_bp_offset;
};

struct frame_shape walk_frame_shape(struct walk *walk, const struct place *place);

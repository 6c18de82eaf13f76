/* Registers and stack bytes in; frames, and why the walk ended, out. */
#pragma once

#include "unwind/outer_history.h"
#include "unwind/walk.h"

#define UNWIND_FRAME_LIMIT 131072

struct unwind_request {
    struct process *process;
    uint32_t tid;
    uint64_t time;
    const struct registers *registers;
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
    struct outer_history
        *history; /* the thread's; NULL if the sample is too old to go beyond its copy */

    /* The runtimes' own rules, or NULL. */
    enum step (*step)(void *context, struct walk *walk, const struct place *place);
    /* The highest stack pointer that the thread is known to have had since; or NULL. */
    uint64_t (*highest_later_sp)(void *context);
    void *context;
};

struct unwind_result {
    const struct frame *frames; /* from the innermost outwards; valid until the next walk */
    size_t frame_count;
    bool complete;
    const struct problem *problem; /* why it is not, or why it is in doubt; or NULL */
    bool outgrew_copy;
};

struct unwinder;

struct unwinder *unwinder_new(void);
struct unwind_result unwinder_walk(struct unwinder *unwinder, const struct unwind_request *request);
void unwinder_free(struct unwinder *unwinder);

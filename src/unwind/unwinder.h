/* Registers and stack bytes in; frames, and why the walk ended, out. */
#pragma once

#include "unwind/labels.h"
#include "unwind/outer_history.h"
#include "unwind/walk_memo.h"

#define UNWIND_FRAME_LIMIT 131072

/* What is remembered of one thread from walk to walk. All zero is empty. */
struct unwind_history {
    struct walk_memo memo;
    struct outer_history outer;
    struct outer_history outer_labels;
};

struct unwind_request {
    struct process *process;
    uint32_t tid;
    uint64_t time;
    const struct registers *registers;
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
    bool may_read_live; /* the sample is fresh enough to go on beyond its copy */
    struct unwind_history *history;
    uint64_t epoch;  /* changes whenever the caller can no longer reuse the last walk's frames */
    bool has_labels; /* the process uses those of jitsight.h */
    bool jumps_over_labels; /* so that its stacks may hold some that were never popped */

    /* The runtimes' own rules, or NULL. */
    enum step (*step)(void *context, struct walk *walk, const struct place *place);
    /* The highest stack pointer that the thread is known to have had since; or NULL. */
    uint64_t (*highest_later_sp)(void *context);
    void *context;
};

struct unwind_result {
    const struct frame *frames; /* from the innermost outwards; valid until the next walk */
    size_t frame_count;
    size_t kept_frames; /* further out come this many, the outermost of the thread's last walk */
    bool complete;
    const struct problem *problem; /* why it is not, or why it is in doubt; or NULL */
    bool outgrew_copy;
    const struct label *labels; /* from the outermost inwards; valid as long as the frames */
    size_t label_count;
};

struct unwinder;

struct unwinder *unwinder_new(void);
struct unwind_result unwinder_walk(struct unwinder *unwinder, const struct unwind_request *request);
void unwinder_free(struct unwinder *unwinder);

/* Leaves it empty and usable. */
void unwind_history_free(struct unwind_history *history);

/*
 * A walk over compiled frames at a few nanoseconds each, where Mono's takes a hundred or more.
 *
 * The step from a call site to its caller is read from the method's prologue, and is used only
 * once it has led to the same caller as Mono's own walk. A walk succeeds only if it goes by such
 * sites all the way to the slot where Mono's last walk of this thread ended. Anything else, such as
 * a native frame in between, is left to Mono.
 */
#pragma once

#include "trace_state.h"

#define TRACE_DEPTH_MOST 2048

struct trace_site {
    uintptr_t return_address;
    const uint8_t *code; /* of its method */
    const struct trace_method *method;
    uint32_t line;
    _Atomic uint32_t checked_epoch; /* the code epoch in which `step` was found right, plus 1 */
    _Atomic uint64_t step;
};

struct trace_frames {
    const uintptr_t *limit;     /* the end of the thread's stack */
    const uintptr_t *root_slot; /* of the outermost managed frame's return address, or NULL */
    uintptr_t root_return;
    uint32_t count;
    bool is_truncated;
    struct trace_site *sites[TRACE_DEPTH_MOST]; /* innermost first */
};

void trace_steps_start(struct tracer *tracer);

/* `return_slot` is that of the allocation callback. */
bool trace_steps_walk(struct tracer *tracer, struct trace_frames *frames,
                      const uintptr_t *return_slot);

/* Whether the innermost of `frames` returns within a short way of the callback. */
bool trace_steps_start_near(const struct trace_frames *frames, const uintptr_t *return_slot);

/* From `frames` as Mono has just given them. */
void trace_steps_learn(struct tracer *tracer, struct trace_frames *frames,
                       const uintptr_t *return_slot);

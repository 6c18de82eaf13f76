/* The calling thread's managed stack, as a path. Mono's wrappers are left out of it. */
#pragma once

#include "trace_names.h"
#include "trace_step.h"
#include "trace_thread.h"

void trace_stacks_start(struct tracer *tracer);

/* By Mono's own walk. */
uint32_t trace_stack_path(struct tracer *tracer, struct trace_thread *thread);

/* In the callback of a throw, where only Mono knows the thrower's registers. */
uint32_t trace_stack_path_of_throw(struct tracer *tracer, struct trace_thread *thread);

/* In the callback of an allocation, whose return address is at `return_slot`. Mostly far faster. */
uint32_t trace_stack_path_of_alloc(struct tracer *tracer, struct trace_thread *thread,
                                   const struct trace_type *type, const uintptr_t *return_slot);

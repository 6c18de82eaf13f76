/*
 * The few instructions by which CPython calls its evaluator. Their size tells which they are, so a
 * stack can be walked when the process and its memory are gone.
 */
#pragma once

#include "unwind/walk.h"

struct trampoline;

/* NULL for a size that no known release has. */
const struct trampoline *trampoline_of_size(uint64_t size);

/* Leaves a trampoline whose next instruction is at `offset`. */
enum step trampoline_leave(const struct trampoline *trampoline, struct walk *walk, uint32_t offset);

/* Leaves one that is in its call. */
enum step trampoline_leave_call(const struct trampoline *trampoline, struct walk *walk);

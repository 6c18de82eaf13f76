/* Steps over the few frames of Mono's own C code between a wrapper and our callback. */
#pragma once

#include "common/pair_table.h"

/* The first slot, from `slot` outwards, whose return address is into no known native function. */
const uintptr_t *native_steps_skip(const struct pair_table *steps, const uintptr_t *slot,
                                   const uintptr_t *limit);

/* From the unwind tables, for the caller's own stack from `slot` up to `wrapper_return`. */
void native_steps_learn(struct pair_table *steps, const uintptr_t *slot, uintptr_t wrapper_return);

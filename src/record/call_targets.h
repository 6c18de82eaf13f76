/* Names what a piece of JIT code calls. */
#pragma once

#include "jit/code.h"

struct subject;

/* The code has its bytes, stands at `address` now, and is `id` in the recording. */
void call_targets_write(struct subject *subject, const struct code *code, uint64_t address,
                        uint32_t id);

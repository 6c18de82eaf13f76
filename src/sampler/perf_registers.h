/* The user registers in a perf sample. All that the sampler knows of the processor is here. */
#pragma once

#include <stddef.h>

#include "base/cursor.h"
#include "binary/x86.h"

/* For `sample_regs_user`. */
uint64_t perf_registers_mask(void);

/* How many registers stand before the stack pointer. */
size_t perf_registers_sp_index(void);

/* Of a sample that another tool asked for, with `mask` as its `sample_regs_user`. */
void perf_registers_read_masked(struct cursor *in, uint64_t mask, unsigned word_size,
                                struct registers *registers);

void perf_registers_read(struct cursor *in, unsigned word_size, struct registers *registers);

/*
 * How much of a function's machine code goes into the recording. Most large functions are sampled
 * once or twice, and whole they would be half of the file; such a one keeps only the instructions
 * around its samples.
 */
#pragma once

#include "base/alloc.h"
#include "jit/code.h"

#define KEPT_BYTES_PER_SAMPLE 512
#define SAMPLES_TO_KEEP_ALL 8
#define EXCERPT_REACH 32

/* All zero before the first sample. */
struct code_keeping {
    uint8_t samples;
    bool is_whole;
};

/* What to write for one more sample at `offset`; an empty span for nothing. */
static inline struct code_span code_keeping_next(struct code_keeping *keeping, uint32_t size,
                                                 uint32_t offset)
{
    if (keeping->is_whole || offset >= size)
        return (struct code_span){0};
    keeping->samples++;
    keeping->is_whole = keeping->samples == SAMPLES_TO_KEEP_ALL ||
                        size <= (uint32_t)keeping->samples * KEPT_BYTES_PER_SAMPLE;
    if (keeping->is_whole)
        return (struct code_span){0, size};
    return (struct code_span){offset - MIN(offset, EXCERPT_REACH),
                              offset + MIN(size - offset, EXCERPT_REACH)};
}

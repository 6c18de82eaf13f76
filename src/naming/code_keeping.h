/*
 * How much of a function's machine code goes into the recording. Most large functions are sampled
 * once or twice, and whole they would be half of the file; such a one keeps only the instructions
 * around its samples. Only hot code gets its whole line table, and the names of what it calls.
 */
#pragma once

#include "base/alloc.h"
#include "jit/code.h"
#include "unwind/instruction.h"

#define KEPT_BYTES_PER_SAMPLE 512
#define SAMPLES_TO_KEEP_ALL 8
#define EXCERPT_REACH 32
#define HOT_BYTES_PER_SAMPLE 128
#define SAMPLES_TO_BE_HOT 128
#define HOT_SIZE_LIMIT (256 * 1024)

/* All zero before the first sample. */
struct code_keeping {
    uint8_t samples;
    bool is_whole;
    bool is_hot;
    uint32_t heat;
};

/* The innermost frame of a traced stack is at the last byte of a call, where nothing starts. */
static inline void code_keeping_mark_start(struct code_bytes_record *record, uint64_t offset,
                                           unsigned word_size)
{
    size_t end = offset - record->offset + 1;
    if (end <= record->bytes.size && !instruction_ends_in_call(record->bytes.bytes, end, word_size))
        record->sampled = offset;
}

/* True once, when these further samples have made the code hot. */
static inline bool code_keeping_warm(struct code_keeping *keeping, uint64_t size, uint32_t samples)
{
    if (keeping->is_hot || size > HOT_SIZE_LIMIT)
        return false;
    keeping->heat += samples;
    keeping->is_hot = keeping->is_whole && keeping->heat >= SAMPLES_TO_KEEP_ALL &&
                      keeping->heat >= MIN(size / HOT_BYTES_PER_SAMPLE, SAMPLES_TO_BE_HOT);
    return keeping->is_hot;
}

/*
 * How many samples to tell another thread of, at the `ordinal`th of one address. After the first
 * few, they are told of only when their number has doubled.
 */
static inline uint32_t code_keeping_news(uint32_t ordinal)
{
    if (ordinal <= SAMPLES_TO_KEEP_ALL)
        return 1;
    return ordinal & (ordinal - 1) ? 0 : ordinal / 2;
}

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

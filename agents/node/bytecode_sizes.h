/*
 * How long each bytecode is. V8 exports its table in only some releases, but in all of them the
 * interpreter's trampoline loads it from the isolate, with the same instructions.
 */
#pragma once

#include "heap.h"

struct bytecode_sizes {
    const uint8_t *table; /* three rows, by the width of operands; NULL if not found */
    size_t count;         /* in each row */
};

struct bytecode_sizes bytecode_sizes_find(struct heap_bytes trampoline, const char *isolate);

/* Of the bytecode at `offset`, with its prefix. 0 if unknown. */
size_t bytecode_size_at(const struct bytecode_sizes *sizes, struct heap_bytes bytecode,
                        size_t offset);

/*
 * The words of V8's heap from which something was concluded. While they are unchanged the
 * conclusion holds, and one system call tells whether they are.
 */
#pragma once

#include "runtime/node/v8_objects.h"

#define SEAL_WORD_LIMIT 16

struct seal {
    uint64_t addresses[SEAL_WORD_LIMIT];
    uint64_t words[SEAL_WORD_LIMIT];
    size_t count;
};

/* Each adds to a seal that starts as zero. There is room for one function and one of the others. */
void seal_function(struct seal *seal, struct v8_heap *heap, uint64_t shared);
void seal_bytecode(struct seal *seal, struct v8_heap *heap, uint64_t bytecode);
void seal_code(struct seal *seal, struct v8_heap *heap, const struct v8_code *code);

bool seal_holds(const struct seal *seal, struct v8_heap *heap);

/* Code that was found in V8's heap, made into what the hook would have announced. */
#pragma once

#include "jit/code.h"
#include "runtime/node/v8_objects.h"

/* How long each bytecode is: three rows, by the width of operands. Empty if unknown. */
struct bytecode_sizes {
    struct buffer table;
};

void bytecode_sizes_read(struct binary *binary, struct bytecode_sizes *sizes);

/* Both are NULL if the function cannot be read. `shared` is 0 for a regular expression. */
struct code *found_bytecode(struct v8_heap *heap, uint64_t bytecode, uint64_t shared);
struct code *found_machine_code(struct v8_heap *heap, const struct bytecode_sizes *sizes,
                                const struct v8_code *found, uint64_t shared);

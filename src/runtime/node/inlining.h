/*
 * The functions that Maglev and TurboFan have inlined. A piece of code is read from the process
 * when it is first described, whole, since what it points to moves. The result dies with the code.
 */
#pragma once

#include "runtime/node/v8_objects.h"
#include "runtime/runtime.h"

/* Set the first two fields, and zero the rest. The heap must be readable. */
struct node_inlining {
    struct runtime_host *host;
    struct v8_heap *heap;
    size_t sought; /* pieces of code */
    size_t missed; /* those of them that could not be read at first */
};

/* As the runtime's `describe`. It declines all but optimised JavaScript, and uses its `detail`. */
size_t node_inlining_describe(struct node_inlining *reader, const struct code *code,
                              uint32_t offset, struct source_scope scopes[SOURCE_SCOPE_LIMIT],
                              struct code_span *span);

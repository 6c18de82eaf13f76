/* From what was copied of a code object to its names and lines. */
#pragma once

#include "base/cursor.h"
#include "jit/code.h"

/* The same for a function whether it is named from its frame or from its trampoline. */
struct source_function function_named(const char *name, const char *file);

/* `block` is as reader.h says. NULL if it is empty. */
struct code *function_decode(struct cursor block, uint64_t address);

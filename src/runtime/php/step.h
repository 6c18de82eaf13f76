/*
 * PHP's calls leave no native frames. Compiled code is entered by a jump from `execute_ex`, and
 * runs in its frame.
 */
#pragma once

#include "unwind/row_step.h"

/* The row of the interpreter's body. False for a build whose interpreter calls its handlers. */
bool php_find_row(struct binary *binary, struct symbol interpreter, struct short_row *row);

/* The memory for compiled code, which forked processes share. `mapping` may be NULL. */
bool php_is_jit_memory(const struct mapping *mapping);

enum step php_step(const struct short_row *row, struct walk *walk, const struct place *place);

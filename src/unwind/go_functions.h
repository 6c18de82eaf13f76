/*
 * The functions of Go's runtime whose unwind rows mislead. Go derives its table from each
 * function's pushes and frame size, so it knows of no root, and of no other change to the stack
 * pointer.
 */
#pragma once

#include "binary/binary.h"

#define GO_FUNCTION_COUNT 14

enum go_role {
    GO_PLAIN,
    GO_ROOT,
    GO_STACK_SWITCH, /* the word that its row takes for the return address is a stale one */
};

/* All zero is ready. */
struct go_functions {
    bool is_searched;
    struct symbol bounds[GO_FUNCTION_COUNT];
};

enum go_role go_functions_role(struct go_functions *functions, struct binary *binary,
                               uint64_t address);

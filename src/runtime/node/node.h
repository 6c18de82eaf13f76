/* Node.js, and V8 within it. docs/node.md says what a user gets, and how. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime node_runtime;

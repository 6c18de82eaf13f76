/* Why a recording shows no Python functions, and what would give them. */
#pragma once

#include "runtime/runtime.h"

struct python_ways {
    bool has_trampolines; /* by its version */
    bool is_readable;     /* from outside */
};

void python_note_absence(struct runtime_host *host, struct python_ways ways);

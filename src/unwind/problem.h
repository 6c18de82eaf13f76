/* Why a frame has no name, or why a walk ended early. Constant, so its address identifies it. */
#pragma once

#include "trace/record.h"

struct problem {
    enum problem_kind kind;
    const char *cause;
    const char *fix;
};

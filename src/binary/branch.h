/* Where a direct call or jump leads, when only its end is known. */
#pragma once

#include "binary/binary.h"

#define BRANCH_READINGS 2
#define BRANCH_SIZES \
    {                \
        2, 5, 6      \
    }

/* 0 unless the bytes before `end` read as a direct call. */
uint64_t branch_call_target(const struct binary *binary, uint64_t end);

/* Read backwards, bytes may be a short jump and a long one. Each target is 0 if they are not. */
void branch_jump_targets(const struct binary *binary, uint64_t end,
                         uint64_t targets[BRANCH_READINGS]);

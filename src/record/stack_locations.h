/* The locations of a walk's frames and labels. */
#pragma once

#include "record/subject.h"
#include "unwind/unwinder.h"

struct stack_locations {
    VECTOR(uint32_t) ids;
};

/* Adds them from the root inwards. `time` is that of the sample. */
void stack_locations_add(struct stack_locations *locations, struct subject *subject,
                         const struct unwind_result *walked, uint64_t time);

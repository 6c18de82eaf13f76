/* What to say of an address that has no name: where it lies, why it has none, and what would help.
 */
#pragma once

#include "unwind/problem.h"

struct subject;

/* A new location. `problem` is a runtime's own explanation, or NULL to go by the mapping. */
uint32_t unnamed_write_location(struct subject *subject, uint64_t address,
                                const struct problem *problem);

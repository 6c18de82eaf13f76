/* Each process's resident memory, as a counter. */
#pragma once

#include "record/tracker.h"

/* For each round. A process that has not been sampled since the last look costs nothing. */
void resident_count(struct tracker *tracker, uint64_t time);

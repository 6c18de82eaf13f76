/*
 * Forgets JIT code whose memory has been unmapped. Many JITs never tell of code that dies, and a
 * heap that keeps moving to new addresses would leave us its names for ever. All zero is ready.
 */
#pragma once

#include "record/tracker.h"

struct code_sweep {
    struct map thresholds; /* by pid: how many pieces of code are worth another look */
    VECTOR(struct unmapped_code) unmapped;
    uint64_t look_time;
};

/* To be called now and then, when the news has reached `time`. */
void code_sweep_run(struct code_sweep *sweep, struct tracker *tracker, uint64_t time);

void code_sweep_free(struct code_sweep *sweep);

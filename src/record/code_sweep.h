/*
 * Forgets JIT code that has died: its memory has been unmapped, or holds other bytes though the
 * code is constant. Many JITs never tell, and would leave us its names for ever. All zero is ready.
 */
#pragma once

#include "record/tracker.h"

struct code_sweep {
    struct map processes; /* of struct swept_process, by subject id */
    VECTOR(struct dead_code) dead;
    uint64_t look_time;
};

/* To be called now and then, when the news has reached `time`. */
void code_sweep_run(struct code_sweep *sweep, struct tracker *tracker, uint64_t time);

void code_sweep_free(struct code_sweep *sweep);

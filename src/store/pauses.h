/*
 * The latest stretches of time whose samples are not wanted. Samples are judged by their own times,
 * since those of a waiting thread come late, and in runs that may span a pause. All zero is none.
 */
#pragma once

#include <stdbool.h>

#include "trace/record.h"

#define PAUSE_LIMIT 64

struct pauses {
    struct pause {
        uint64_t start;
        uint64_t end; /* UINT64_MAX while it lasts */
    } items[PAUSE_LIMIT];
    size_t count;
};

/* Times never go back, and the first two calls take turns. */
void pauses_begin(struct pauses *pauses, uint64_t time);
void pauses_end(struct pauses *pauses, uint64_t time);

/* Nothing from before `time` is wanted any more. */
void pauses_cover_past(struct pauses *pauses, uint64_t time);

bool pauses_contain(const struct pauses *pauses, uint64_t time);

/* `count` samples, `period` apart. */
struct sample_run {
    uint64_t time;
    uint64_t count;
    uint64_t period;
};

/* Takes the next part that is wanted off the front of `rest`. False if there is none. */
bool pauses_next_part(const struct pauses *pauses, struct sample_run *rest,
                      struct sample_run *part);

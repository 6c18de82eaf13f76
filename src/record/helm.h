/*
 * When a recording samples, and where its files part. Orders (steering.h), the end of a delay and
 * rotation all have a time, and take effect when the sampler's news reaches it.
 */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "record/steering.h"

struct waiting_order {
    enum steering_action action;
    uint64_t time;
    char *path;
    int client; /* -1 for a program's */
};

struct helm {
    VECTOR(struct waiting_order) orders; /* by time */
    uint64_t delay_end;                  /* each of these three is 0 if it does not apply */
    uint64_t rotation_time;
    uint64_t linger_end; /* the sampler runs until then, though sampling has stopped */
    bool sampler_runs;
    bool has_sampled;
    bool is_ending;
    bool has_ended; /* no more orders are taken */
    uint32_t program_snapshots;
};

/* The program has run since `time`. */
void helm_start(struct recording *recording, uint64_t time);

/* Before any news of that time. */
void helm_reach(struct recording *recording, uint64_t time);

/* After the last news of a round that reached `time`. */
void helm_end_round(struct recording *recording, uint64_t time);

/* How long the next round can wait, as far as the helm goes. */
uint64_t helm_patience(const struct recording *recording, uint64_t now);

/* The two steps of closing: before the last round, and after it. */
void helm_stop_sampler(struct recording *recording);
void helm_finish(struct recording *recording);

void helm_free(struct helm *helm);

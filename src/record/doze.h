/*
 * While no thread of the program runs, nothing can happen that the recorder must look for. So it
 * sleeps until one does, in place of waking several times a second.
 */
#pragma once

#include "sampler/perf_bell.h"

struct recording;

/* All zero is awake. */
struct doze {
    uint64_t cpu_seen;    /* the processes' time, added up */
    uint64_t still_since; /* when that last changed */
    uint64_t set_time;    /* of the last try at setting the bell */
    struct perf_bell bell;
    bool is_asleep; /* the next round can wait for the bell */
};

void doze_end_round(struct recording *recording, uint64_t round);

/* Readable when a thread has run; or -1. */
int doze_descriptor(const struct doze *doze);

void doze_free(struct doze *doze);

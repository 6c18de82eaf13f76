/*
 * What the recorder is told. The first call finds it, which may be before our constructor runs,
 * since other libraries' come first. A forked child starts afresh, with no sampled blocks.
 */
#pragma once

#include "sampled.h"

/* NULL until the recorder is found. */
extern struct sampled *_Atomic report_sampled __attribute__((visibility("hidden")));

/* The mean number of bytes between samples; 0 until the recorder is found. */
extern _Atomic uint64_t report_interval __attribute__((visibility("hidden")));

struct report_block {
    const void *address;
    uint64_t count; /* of the blocks that it stands for */
    uint64_t bytes;
    const char *function;
    const void *caller;
};

enum report_urgency {
    REPORT_IF_DUE,
    REPORT_NOW,
};

void report_in_use(int64_t bytes, enum report_urgency urgency);

/* How many intervals a sample should stand for just now: more than 1 in a flood. 0 for none. */
uint64_t report_thinning(void);

void report_birth(const struct report_block *block);
void report_death(const void *block);

/* The recorder has gone, or there is nothing to tell it. */
bool report_is_over(void);

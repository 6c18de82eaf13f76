/* A child to sample, and a tally of what the sampler says of it. */
#pragma once

#include "base/map.h"
#include "sampler/sampler.h"

struct subject {
    pid_t pid;
    int gate;
};

/* The child runs `prepare`, if any, before this returns; and `work` once it is released. */
struct subject subject_start(void (*prepare)(void), void (*work)(void));
void subject_release(struct subject *subject);
void subject_end(struct subject *subject);

/* Uses so much of this thread's CPU time, nearly all of it in user space. */
void subject_spin(uint64_t nanoseconds);

struct tally {
    size_t kinds[NEWS_GAP + 1];
    uint64_t lost;
    uint64_t last_time;
    size_t with_stack;
    size_t with_kernel;
    struct raw_sample last_in_user; /* its pointers are stale */
    struct map samples_by_thread;
};

/* One round. Asserts that time does not run backwards. */
void tally_round(struct tally *tally, struct sampler *sampler);

/* Rounds until the subject has ended, and one more. */
void tally_until_end(struct tally *tally, struct sampler *sampler, struct subject *subject);

void tally_free(struct tally *tally);

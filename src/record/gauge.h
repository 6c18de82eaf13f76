/* Measures what profiling costs, on the thread that takes the samples. All zero is ready. */
#pragma once

#include "base/map.h"
#include "sampler/sampler.h"
#include "store/tally.h"

struct gauge {
    struct map last_times; /* of each running thread's latest sample, by tid */
    uint64_t cpu_counted;
    uint64_t samples_not_held;
    uint64_t stack_bytes; /* that those samples copied */
    bool is_calibrated;
    struct measure cost; /* of one sample to its thread */
};

/* `unwind_ns` is how long the sample took to become a record. */
void gauge_sample(struct gauge *gauge, const struct sampler_info *info, const struct news *news,
                  uint64_t unwind_ns, struct tally *tally);

void gauge_round(const struct sampler_info *info, struct tally *tally);

/* Adds what is only measured now and then. */
void gauge_flush(struct gauge *gauge, const struct sampler_info *info, struct tally *tally);

void gauge_free(struct gauge *gauge);

/* What stands behind sampler.h. Each kind of sampler starts with a `struct sampler`. */
#pragma once

#include "sampler/sampler.h"

/* Each is the function of the same name in sampler.h. */
struct sampler_operations {
    struct error *(*follow)(struct sampler *sampler, pid_t pid);
    void (*set_running)(struct sampler *sampler, bool running);
    uint64_t (*begin_round)(struct sampler *sampler);
    bool (*next)(struct sampler *sampler, struct news *news);
    uint64_t (*highest_later_sp)(struct sampler *sampler, pid_t tid);
    void (*close)(struct sampler *sampler);
};

struct sampler {
    const struct sampler_operations *operations;
    struct sampler_info info;
    int descriptor;
};

/*
 * The way of each managed function through the tiers, in each process. Samples are the selection's,
 * and count only where the function is innermost. Compilations are those of the whole run.
 */
#pragma once

#include "query/selection.h"

enum step_source {
    STEP_COMPILED,
    STEP_SAMPLED, /* no compilation tells of it, so it is dated by its first sample */
    STEP_INLINED, /* the same, inside another function's code */
};

/* By enum step_source. */
extern const char *const step_source_names[];

/* All compilations by one compiler are one step. */
struct tier_step {
    uint64_t time; /* of the first; 0 if that was before sampling began */
    uint64_t last_time;
    uint64_t count;       /* of compilations at the chosen times */
    const char *compiler; /* or "" */
    enum tier tier;
    enum step_source source;
    bool is_osr;
};

struct function_history {
    uint32_t function;
    uint32_t process;
    uint64_t samples;
    uint64_t slow_samples; /* interpreted, baseline or precompiled */
    uint64_t slow_in_tail;
    uint64_t first_slow;
    uint64_t last_slow;
    uint64_t copies; /* how often its bytecode was made: each copy is compiled for itself */
    uint64_t last_copied;
    uint64_t optimised_at;          /* when first compiled so; UINT64_MAX if never */
    bool ran_optimised;             /* in any frame of the whole run, inlined or not */
    VECTOR(struct tier_step) steps; /* the earliest first */
};

/* The tail is the last quarter of its life. */
struct process_history {
    uint64_t samples; /* in managed code */
    uint64_t tail_start;
    uint64_t tail_samples;
    uint64_t slow_in_tail;
    uint64_t optimised; /* functions */
    uint64_t optimised_in_tail;
    uint64_t isolated_threads; /* that run managed code; 0 if any two share some */
    bool missed_start;         /* it compiled before sampling began */
};

struct tier_history {
    bool has_times;                            /* or else it is empty */
    uint64_t samples;                          /* in managed code */
    VECTOR(struct function_history) functions; /* the most sampled first */
    struct process_history *processes;         /* by index in the profile */
};

void tier_history_make(const struct selection *selection, struct tier_history *history);
void tier_history_free(struct tier_history *history);

/* Whether it has a notable share of its process's managed samples. */
bool function_history_is_hot(const struct tier_history *history,
                             const struct function_history *function);

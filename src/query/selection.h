/*
 * The samples that a query keeps, gathered into groups with one stack and one context. This is the
 * only pass over the samples: every table and tree is made from the groups.
 */
#pragma once

#include "query/choice.h"

#define TAIL_PARTS 4

/* The last quarter of a process's life shows how it ran once it was warm. */
static inline uint64_t process_tail_start(const struct profile_process *process)
{
    return process->end - (process->end - MIN(process->start, process->end)) / TAIL_PARTS;
}

struct sample_group {
    uint32_t stack;
    uint32_t context;
    enum tier tier;
    uint64_t samples;
    uint64_t weight; /* the samples again, or the sum of their periods */
    /* Of repeated samples, these know only the time of the first. */
    uint64_t first_time;
    uint64_t last_time;
    uint64_t in_tail; /* samples from `process_tail_start` on */
};

/* What is true of a whole stack. Transforms change only which frame is the innermost. */
struct stack_traits {
    uint8_t tier;     /* of its innermost frame, or of the GC or compiler that it works for */
    uint8_t worker;   /* TIER_GC or TIER_COMPILER below such a frame, until a managed one; or 0 */
    bool is_restored; /* its innermost frame had left by a tail call */
    bool unnamed;     /* some frame is */
};

/* All in samples, but for `weight`. */
struct selection_totals {
    uint64_t samples;
    uint64_t weight;
    uint64_t managed;
    uint64_t unresolved;
    uint64_t named;
    uint64_t complete;
    uint64_t of_event;       /* kept or not */
    uint64_t dropped;        /* by transforms */
    uint64_t maybe_in_focus; /* of those: truncated, so the lost frames may have matched */
    uint64_t idle_threads;   /* whose waits were left out; no count of samples */
    uint64_t tiers[TIER_COUNT];
};

struct selection {
    const struct profile *profile;
    const struct query *query;
    struct choice choice;
    bool weighs_by_period;
    VECTOR(struct sample_group) groups;
    struct stack_traits *traits; /* by stack */
    struct selection_totals totals;
};

/* Fails if the query chooses samples and there are none. Free the selection even then. */
struct error *selection_make(const struct profile *profile, const struct query *query,
                             struct selection *selection);

static inline const struct profile_event *selection_event(const struct selection *selection)
{
    return &selection->profile->events.items[selection->choice.event];
}

/* Whether it is another sampled event, which --event could choose. */
static inline bool selection_passes_over(const struct selection *selection, uint32_t event)
{
    return event != selection->choice.event &&
           profile_event_is_sampled(&selection->profile->events.items[event]);
}

static inline const struct profile_context *selection_context(const struct selection *selection,
                                                              const struct sample_group *group)
{
    return &selection->profile->contexts.items[group->context];
}

/* Whether threads were sampled when they did not run, too. */
bool selection_is_wall(const struct selection *selection);

/* Of the whole run, whatever the selection. */
static inline uint64_t selection_unseen_kernel_ns(const struct selection *selection)
{
    bool seen =
        selection_event(selection)->flags & EVENT_SEES_KERNEL || selection_is_wall(selection);
    return seen ? 0 : selection->profile->kernel_ns;
}

void selection_free(struct selection *selection);

#include "query/tiers/findings.h"

#include "base/clock.h"
#include "query/activities.h"

#define ENOUGH_SAMPLES 100
/* Optimisers wait, and then work in the background: less than this is ordinary delay. */
#define TIME_TO_OPTIMISE (500 * MILLISECOND)
/* A few wrong guesses are how an optimiser learns. */
#define TOO_MANY_IF_HOT 5
#define TOO_MANY 10
#define WARMING_FUNCTIONS 5
#define WARMING_PERCENT_OF_OPTIMISED 5
#define WARMING_PERCENT_SLOW 25

const char *const finding_kind_names[] = {"never_optimised", "recompiled", "warming_up"};

static bool is_never_optimised(const struct tier_history *history,
                               const struct function_history *function)
{
    const struct process_history *process = &history->processes[function->process];
    return process->optimised && !process->missed_start && !function->ran_optimised &&
           function->optimised_at == UINT64_MAX && function_history_is_hot(history, function) &&
           function->slow_samples >= ENOUGH_SAMPLES &&
           function->last_slow - function->first_slow >= TIME_TO_OPTIMISE;
}

/* Each loop may get an OSR compilation of its own, so those prove nothing. */
static const struct tier_step *find_repeated_step(const struct tier_history *history,
                                                  const struct function_history *function)
{
    uint64_t least = function_history_is_hot(history, function) ? TOO_MANY_IF_HOT : TOO_MANY;
    uint64_t copies = MAX(function->copies, history->processes[function->process].isolated_threads);
    const struct tier_step *most = NULL;
    vector_each (step, &function->steps) {
        /* Code that was found at the start has no order: it may be many copies. */
        if (step->tier == TIER_OPTIMISED && !step->is_osr && step->last_time > step->time &&
            step->count / MAX(copies, 1) >= least && (!most || step->count > most->count))
            most = step;
    }
    return most;
}

/* `stuck` of the tail's slow samples are in functions that no more time would help. */
static bool is_warming_up(const struct process_history *process, uint64_t stuck)
{
    return process->tail_samples >= ENOUGH_SAMPLES &&
           (process->slow_in_tail - stuck) * 100 >= process->tail_samples * WARMING_PERCENT_SLOW &&
           process->optimised_in_tail >= WARMING_FUNCTIONS &&
           process->optimised_in_tail * 100 >= process->optimised * WARMING_PERCENT_OF_OPTIMISED;
}

static void find_warming_up(const struct selection *selection, const struct tier_history *history,
                            struct findings *findings)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE uint64_t *stuck = allocate_zeroed(profile->processes.count, sizeof *stuck);
    vector_each (function, &history->functions) {
        if (is_never_optimised(history, function))
            stuck[function->process] += function->slow_in_tail;
    }
    for (uint32_t i = 1; i < profile->processes.count; i++) {
        if (is_warming_up(&history->processes[i], stuck[i]) &&
            query_covers_time(selection->query, profile->processes.items[i].end - 1))
            vector_push(&findings->all, (struct finding){.kind = FINDING_WARMING_UP, .process = i});
    }
}

/* The deoptimisations of each process, by name. */
struct deoptimisation_index {
    struct interner keys;
    VECTOR(struct deoptimisations) totals;
};

static struct deoptimisations *find_total(struct deoptimisation_index *index, uint32_t process,
                                          const char *name)
{
    uintptr_t key[] = {process, *name ? (uintptr_t)name : 0};
    bool added;
    uint32_t number = interner_add(&index->keys, key, sizeof key, &added);
    if (added)
        vector_push(&index->totals, (struct deoptimisations){.reason = ""});
    return &index->totals.items[number - 1];
}

static void add_deoptimisations(const struct selection *selection, struct findings *findings)
{
    const struct profile *profile = selection->profile;
    struct deoptimisation_index index = {0};
    vector_each (coverage, &profile->coverages) {
        if (coverage->kind == ACTIVITY_DEOPT)
            find_total(&index, coverage->process, "")->are_watched = true;
    }
    vector_each (activity, &profile->activities) {
        if (!activity_is_chosen(selection, activity, ACTIVITY_DEOPT))
            continue;
        struct deoptimisations *total =
            find_total(&index, profile_activity_process(profile, activity), activity->name);
        total->of_function += activity->count;
        total->reason = activity->detail;
    }
    vector_each (finding, &findings->all) {
        if (finding->kind != FINDING_RECOMPILED)
            continue;
        struct deoptimisations nameless = *find_total(&index, finding->process, "");
        finding->deoptimisations = *find_total(
            &index, finding->process, profile->functions.items[finding->function->function].name);
        finding->deoptimisations.are_watched = nameless.are_watched;
        finding->deoptimisations.nameless = nameless.of_function;
    }
    interner_free(&index.keys);
    vector_free(&index.totals);
}

void findings_make(const struct selection *selection, const struct tier_history *history,
                   struct findings *findings)
{
    *findings = (struct findings){0};
    find_warming_up(selection, history, findings);
    vector_each (function, &history->functions) {
        struct finding finding = {.kind = FINDING_RECOMPILED,
                                  .process = function->process,
                                  .function = function,
                                  .step = find_repeated_step(history, function)};
        if (is_never_optimised(history, function))
            finding.kind = FINDING_NEVER_OPTIMISED;
        else if (!finding.step)
            continue;
        vector_push(&findings->all, finding);
    }
    add_deoptimisations(selection, findings);
}

void findings_free(struct findings *findings)
{
    vector_free(&findings->all);
}

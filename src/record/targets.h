/*
 * The processes of an attach. One that cannot be recorded costs only itself: each step here fails
 * only if no process is left, and then with the first reason.
 */
#pragma once

#include "record/recorder.h"
#include "record/tracker.h"

/* All zero is empty. */
struct targets {
    VECTOR(pid_t) pids; /* that nothing has ruled out; those that were named come first */
    struct map seen;    /* by pid: whether it was named, or found as a descendant */
    VECTOR(struct error *) failures;
    bool with_children;
};

struct error *targets_find(struct targets *targets, const struct record_options *options);

/* Opens a sampler that follows them all. `options->pid` is ignored. */
struct error *targets_open_sampler(struct targets *targets, const struct sampler_options *options,
                                   struct sampler **sampler);

/* Has the tracker take them up, and their runtimes begin. Says who was left out, and why. */
struct error *targets_adopt(struct targets *targets, struct tracker *tracker);

/* Their command line, from malloc. After `targets_adopt`. */
char *targets_describe(const struct targets *targets, const struct tracker *tracker);

bool targets_have_ended(const struct targets *targets, const struct tracker *tracker);

void targets_free(struct targets *targets);

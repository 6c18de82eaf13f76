#include "record/targets.h"

#include <string.h>
#include <unistd.h>

#include "record/trace_check.h"
#include "target/permissions.h"
#include "target/task_rights.h"

/* For a family that never stops growing, whose new members by then inherit their events. */
#define MOST_PASSES 8

enum origin {
    NAMED = 1,
    DESCENDANT
};

static bool has_ended(pid_t pid)
{
    struct task_rights status;
    return !task_rights_read(pid, &status) || (status.ended && status.threads <= 1);
}

/* Takes the error. Nobody asked for a descendant that has ended. */
static bool passes(struct targets *targets, pid_t pid, struct error *error)
{
    if (!error)
        return true;
    if (map_get(&targets->seen, pid) == DESCENDANT && has_ended(pid))
        error_free(error);
    else
        vector_push(&targets->failures, error);
    return false;
}

/* Returns the first failure, and reports those that differ from it. */
static struct error *give_up(struct targets *targets)
{
    if (!targets->failures.count)
        return error_new("the processes have ended");
    struct error *first = targets->failures.items[0];
    for (size_t i = 1; i < targets->failures.count; i++) {
        struct error *other = targets->failures.items[i];
        if (strcmp(other->cause, first->cause) != 0)
            error_report(other);
        else
            error_free(other);
    }
    targets->failures.count = 0;
    return first;
}

static void add(struct targets *targets, pid_t pid, enum origin origin)
{
    if (map_get(&targets->seen, pid))
        return;
    map_put(&targets->seen, pid, origin);
    if (passes(targets, pid, permissions_check_process(pid)))
        vector_push(&targets->pids, pid);
}

/* The recorder may be one, and is left out with its own. */
static void add_descendants(struct targets *targets)
{
    struct id_vector processes = {0};
    VECTOR(pid_t) parents = {0};
    procfs_processes(&processes);
    vector_each (pid, &processes.ids) {
        struct task_rights status;
        bool counts = *pid != getpid() && task_rights_read(*pid, &status);
        vector_push(&parents, counts ? status.parent : 0);
    }
    for (size_t known = 0; known != targets->seen.count;) {
        known = targets->seen.count;
        for (size_t i = 0; i < parents.count; i++) {
            if (map_get(&targets->seen, parents.items[i]))
                add(targets, processes.ids.items[i], DESCENDANT);
        }
    }
    vector_free(&parents);
    vector_free(&processes.ids);
}

struct error *targets_find(struct targets *targets, const struct record_options *options)
{
    targets->with_children = options->with_children;
    vector_each (pid, &options->pids.ids)
        add(targets, *pid, NAMED);
    if (targets->with_children)
        add_descendants(targets);
    return targets->pids.count ? NULL : give_up(targets);
}

/* Of those from `first` on. */
static void follow(struct targets *targets, size_t first, struct sampler_options options,
                   struct sampler **sampler)
{
    size_t kept = first;
    for (size_t i = first; i < targets->pids.count; i++) {
        pid_t pid = options.pid = targets->pids.items[i];
        if (passes(targets, pid,
                   *sampler ? sampler_follow(*sampler, pid) : sampler_open(&options, sampler)))
            targets->pids.items[kept++] = pid;
    }
    targets->pids.count = kept;
}

struct error *targets_open_sampler(struct targets *targets, const struct sampler_options *options,
                                   struct sampler **sampler)
{
    *sampler = NULL;
    follow(targets, 0, *options, sampler);
    /* A child that was born before its parent was followed has inherited nothing. */
    for (int pass = 0; *sampler && targets->with_children && pass < MOST_PASSES; pass++) {
        size_t followed = targets->pids.count;
        add_descendants(targets);
        if (targets->pids.count == followed)
            break;
        follow(targets, followed, *options, sampler);
    }
    return *sampler ? NULL : give_up(targets);
}

static struct error *adopt(struct tracker *tracker, pid_t pid)
{
    if (tracker_adopt(tracker, pid))
        return NULL;
    return error_with_fix(error_new("cannot read the mappings of process %d", pid),
                          "Check that it still runs, and belongs to this user.");
}

/* One that cannot be traced is still sampled. */
static bool begin(struct targets *targets, struct tracker *tracker, pid_t pid)
{
    struct subject *subject = map_get_pointer(&tracker->subjects, pid);
    struct error *error = trace_begin_attach(&tracker->setting.tracing, subject);
    if (targets->seen.count > 1)
        error = error_with_context(error, "%s (pid %d)", subject->name, pid);
    return passes(targets, pid, error);
}

struct error *targets_adopt(struct targets *targets, struct tracker *tracker)
{
    size_t kept = 0;
    bool has_begun = false;
    vector_each (pid, &targets->pids) {
        if (passes(targets, *pid, adopt(tracker, *pid))) {
            has_begun |= begin(targets, tracker, *pid);
            targets->pids.items[kept++] = *pid;
        }
    }
    targets->pids.count = kept;
    if (!has_begun)
        return give_up(targets);
    vector_each (failure, &targets->failures) {
        journal_note(tracker->journal, (*failure)->cause, (*failure)->fix ? (*failure)->fix : "");
        error_report(*failure);
    }
    targets->failures.count = 0;
    return NULL;
}

char *targets_describe(const struct targets *targets, const struct tracker *tracker)
{
    const struct subject *first = map_get_pointer(&tracker->subjects, targets->pids.items[0]);
    size_t others = targets->pids.count - 1;
    if (!others)
        return text_copy(first->command);
    return text_format("%s (and %zu more process%s)", first->command, others,
                       others == 1 ? "" : "es");
}

bool targets_have_ended(const struct targets *targets, const struct tracker *tracker)
{
    vector_each (pid, &targets->pids) {
        if (map_get(&tracker->subjects, *pid))
            return false;
    }
    return true;
}

void targets_free(struct targets *targets)
{
    vector_each (failure, &targets->failures)
        error_free(*failure);
    vector_free(&targets->failures);
    vector_free(&targets->pids);
    map_free(&targets->seen);
}

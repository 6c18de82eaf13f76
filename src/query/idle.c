#include "query/idle.h"

/* An idle thread is awake for less than one part in this of the busiest thread's time. */
#define IDLE_ONE_IN 10

static void find_idle(const struct selection *selection, bool *idle)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE uint64_t *awake = allocate_zeroed(profile->threads.count, sizeof *awake);
    uint64_t most = 0;
    vector_each (group, &selection->groups) {
        const struct profile_context *context = selection_context(selection, group);
        if (context->state == THREAD_BLOCKED || profile->threads.items[context->thread].role)
            continue;
        awake[context->thread] += group->samples;
        most = MAX(most, awake[context->thread]);
    }
    for (size_t i = 1; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        idle[i] = most ? awake[i] * IDLE_ONE_IN < most
                       : thread->tid != profile->processes.items[thread->process].pid;
    }
}

void idle_leave_out(struct selection *selection)
{
    AUTO_FREE bool *idle = allocate_zeroed(selection->profile->threads.count, sizeof *idle);
    find_idle(selection, idle);
    CLEANUP(map_free) struct map left_out = {0};
    size_t kept = 0;
    vector_each (group, &selection->groups) {
        const struct profile_context *context = selection_context(selection, group);
        if (context->state == THREAD_BLOCKED && idle[context->thread])
            map_put(&left_out, context->thread, true);
        else
            selection->groups.items[kept++] = *group;
    }
    if (kept) {
        selection->groups.count = kept;
        selection->totals.idle_threads = left_out.count;
    }
}

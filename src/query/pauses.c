#include "query/pauses.h"

#include <string.h>

/* One pause in this many may be longer than the p99. */
#define TAIL_ONE_IN 100

struct pause {
    const struct profile_process *process;
    const char *name;
    uint64_t count;
    uint64_t duration;
};

static uint64_t length_of(const struct pause *pause)
{
    return pause->count ? pause->duration / pause->count : 0;
}

static int longest_first(const void *left, const void *right)
{
    return COMPARE(length_of(right), length_of(left));
}

static int by_process(const void *left, const void *right)
{
    return COMPARE(((const struct pause *)left)->process, ((const struct pause *)right)->process);
}

static int by_kind(const void *left, const void *right)
{
    int order = by_process(left, right);
    return order ? order
                 : strcmp(((const struct pause *)left)->name, ((const struct pause *)right)->name);
}

static int earliest_first(const void *left, const void *right)
{
    return COMPARE(((const struct profile_activity *)left)->time,
                   ((const struct profile_activity *)right)->time);
}

static int largest_total_first(const void *left, const void *right)
{
    const struct pause_figures *a = left;
    const struct pause_figures *b = right;
    if (a->total_ns != b->total_ns)
        return COMPARE(b->total_ns, a->total_ns);
    return a->process != b->process || !a->name ? COMPARE(a->process, b->process)
                                                : strcmp(a->name, b->name);
}

/* Reorders the pauses, of which there is at least one. */
static struct pause_figures measure(struct pause *pauses, size_t count)
{
    qsort(pauses, count, sizeof *pauses, longest_first);
    struct pause_figures figures = {.maximum_ns = length_of(pauses)};
    for (size_t i = 0; i < count; i++) {
        figures.count += pauses[i].count;
        figures.merged += pauses[i].count > 1 ? pauses[i].count : 0;
        figures.total_ns += pauses[i].duration;
    }
    uint64_t longer = 0;
    for (size_t i = 0; i < count && longer <= figures.count / TAIL_ONE_IN; i++) {
        figures.p99_ns = length_of(&pauses[i]);
        longer += pauses[i].count;
    }
    return figures;
}

static void measure_groups(struct pause *all, size_t count, bool of_kinds, struct pauses *pauses)
{
    int (*compare)(const void *, const void *) = of_kinds ? by_kind : by_process;
    qsort(all, count, sizeof *all, compare);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && compare(&all[start], &all[end]) == 0)
            end++;
        struct pause_figures figures = measure(&all[start], end - start);
        figures.process = all[start].process;
        figures.name = of_kinds ? all[start].name : NULL;
        if (of_kinds)
            vector_push(&pauses->kinds, figures);
        else
            vector_push(&pauses->processes, figures);
    }
}

void pauses_make(const struct selection *selection, struct pauses *pauses)
{
    const struct profile *profile = selection->profile;
    *pauses = (struct pauses){0};
    VECTOR(struct pause) all = {0};
    vector_each (activity, &profile->activities) {
        if (!activity_is_chosen(selection, activity, ACTIVITY_GC))
            continue;
        uint32_t process = profile_activity_process(profile, activity);
        vector_push(&pauses->all, *activity);
        vector_push(&all, (struct pause){&profile->processes.items[process], activity->name,
                                         activity->count, activity->duration});
    }
    vector_sort(&pauses->all, earliest_first);
    if (all.count) {
        pauses->total = measure(all.items, all.count);
        measure_groups(all.items, all.count, false, pauses);
        measure_groups(all.items, all.count, true, pauses);
    }
    vector_free(&all);
    vector_sort(&pauses->processes, largest_total_first);
    vector_sort(&pauses->kinds, largest_total_first);
    if (pauses->processes.count == 1) {
        const struct profile_process *process = pauses->processes.items[0].process;
        uint64_t life = process->end - MIN(process->start, process->end);
        pauses->span_ns = choice_count_times(&selection->choice, process->start, 1, life);
    }
}

void pauses_free(struct pauses *pauses)
{
    vector_free(&pauses->processes);
    vector_free(&pauses->kinds);
    vector_free(&pauses->all);
}

#include "query/choice.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/units.h"
#include "query/labels.h"
#include "query/repeats.h"
#include "query/states.h"

#define MOST_OFFERED 12

/* A process or a thread. */
struct candidate {
    uint32_t index;
    uint64_t id;
    const char *name;
};

struct candidates {
    const char *noun;
    VECTOR(struct candidate) all;
};

static void candidates_free(struct candidates *candidates)
{
    vector_free(&candidates->all);
}

static struct error *nothing_matches(const struct candidates *candidates, const char *word)
{
    CLEANUP(buffer_free) struct buffer list = {0};
    CLEANUP(map_free) struct map names = {0};
    size_t offered = 0;
    vector_each (candidate, &candidates->all) {
        /* In a long list, one of each name says more than many of the first. */
        bool repeated = map_get(&names, (uintptr_t)candidate->name);
        if (offered == MOST_OFFERED || (repeated && candidates->all.count > MOST_OFFERED))
            continue;
        map_put(&names, (uintptr_t)candidate->name, true);
        buffer_add_format(&list, "%s%s (%" PRIu64 ")", offered++ ? ", " : "", candidate->name,
                          candidate->id);
    }
    if (offered < candidates->all.count)
        buffer_add_format(&list, " and %zu more (see --sections thread)",
                          candidates->all.count - offered);
    return error_with_fix(error_new("no %s matches '%s'", candidates->noun, word),
                          "The profile has %s.", offered ? buffer_text(&list) : "none");
}

static struct error *choose_by_word(const struct candidates *candidates, const char *word,
                                    bool *chosen)
{
    uint64_t id = 0;
    struct error *not_a_number = units_parse_count(word, 0, UINT64_MAX, &id);
    bool is_number = !not_a_number;
    error_free(not_a_number);

    bool found = false;
    vector_each (candidate, &candidates->all) {
        if ((is_number && candidate->id == id) || strcmp(candidate->name, word) == 0)
            found = chosen[candidate->index] = true;
    }
    if (!found && !is_number && *word) {
        vector_each (candidate, &candidates->all) {
            if (strstr(candidate->name, word))
                found = chosen[candidate->index] = true;
        }
    }
    return found ? NULL : nothing_matches(candidates, word);
}

static struct error *choose(const struct candidates *candidates, const char *const *words,
                            size_t count, bool *chosen)
{
    vector_each (candidate, &candidates->all)
        chosen[candidate->index] = count == 0;
    for (size_t i = 0; i < count; i++)
        TRY(choose_by_word(candidates, words[i], chosen));
    return NULL;
}

static struct error *choose_processes(const struct profile *profile, const struct query *query,
                                      bool *chosen)
{
    CLEANUP(candidates_free) struct candidates candidates = {.noun = "process"};
    for (uint32_t i = 1; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        vector_push(&candidates.all, (struct candidate){i, process->pid, process->name});
    }
    chosen[0] = query->processes.count == 0;
    return choose(&candidates, query->processes.items, query->processes.count, chosen);
}

static struct error *choose_threads(const struct profile *profile, const struct query *query,
                                    const struct choice *choice)
{
    CLEANUP(candidates_free)
    struct candidates candidates = {.noun = query->processes.count ? "thread of that process"
                                                                   : "thread"};
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        if (choice->processes[thread->process] && thread->is_whole_process)
            choice->threads[i] = query->threads.count == 0;
        else if (choice->processes[thread->process])
            vector_push(&candidates.all, (struct candidate){i, thread->tid, thread->name});
    }
    return choose(&candidates, query->threads.items, query->threads.count, choice->threads);
}

static void choose_owners(const struct profile *profile, const struct query *query,
                          const struct choice *choice)
{
    for (size_t i = 0; i < profile->processes.count; i++)
        choice->owners[i] = choice->processes[i] && query->threads.count == 0;
    for (size_t i = 1; i < profile->threads.count; i++)
        choice->owners[profile->threads.items[i].process] |= choice->threads[i];
}

static struct error *choose_event(const struct profile *profile, const char *name, uint32_t *event)
{
    if (!name) {
        *event = 0;
        for (uint32_t i = profile->events.count - 1; i > 0; i--) {
            if (profile_event_is_sampled(&profile->events.items[i]))
                *event = i;
        }
        return NULL;
    }
    CLEANUP(buffer_free) struct buffer list = {0};
    *event = 0;
    for (uint32_t i = 1; i < profile->events.count; i++) {
        const struct profile_event *known = &profile->events.items[i];
        /* A program's marker must not hide what was traced. */
        if (strcmp(known->name, name) == 0 && (!*event || known->activity))
            *event = i;
        buffer_add_format(&list, "%s%s", list.size ? ", " : "", known->name);
    }
    if (*event)
        return NULL;
    return error_with_fix(error_new("no event is named '%s'", name),
                          "The profile has %s. To record others, use --event or --trace.",
                          list.size ? buffer_text(&list) : "none");
}

static int earliest_first(const void *left, const void *right)
{
    return COMPARE(((const struct time_range *)left)->start,
                   ((const struct time_range *)right)->start);
}

static void choose_times(const struct query *query, struct choice *choice)
{
    vector_each (range, &query->times)
        vector_push(&choice->times, *range);
    if (!query->times.count)
        vector_push(&choice->times, (struct time_range){0, UINT64_MAX});
    vector_sort(&choice->times, earliest_first);
    struct time_range *last = choice->times.items;
    vector_each (range, &choice->times) {
        if (range->start <= last->end)
            last->end = MAX(last->end, range->end);
        else
            *++last = *range;
    }
    choice->times.count = last + 1 - choice->times.items;
}

static struct error *check_times(const struct profile *profile, const struct query *query)
{
    vector_each (run, &profile->runs) {
        if (run->timeless && query->times.count)
            return error_with_fix(
                error_new("the samples that were imported from %s have no times", run->sampler),
                "Leave out --time.");
    }
    return NULL;
}

uint64_t choice_count_times(const struct choice *choice, uint64_t first, uint64_t spacing,
                            uint64_t count)
{
    uint64_t chosen = 0;
    vector_each (range, &choice->times)
        chosen += repeats_count_before(range->end, first, spacing, count) -
                  repeats_count_before(range->start, first, spacing, count);
    return chosen;
}

struct error *choice_make(const struct profile *profile, const struct query *query,
                          struct choice *choice)
{
    choice->processes = allocate_zeroed(profile->processes.count, sizeof(bool));
    choice->owners = allocate_zeroed(profile->processes.count, sizeof(bool));
    choice->threads = allocate_zeroed(profile->threads.count, sizeof(bool));
    choice->contexts = allocate_zeroed(profile->contexts.count, sizeof(bool));
    choice->states = allocate_zeroed(profile->contexts.count, sizeof(bool));
    choose_times(query, choice);
    TRY(check_times(profile, query));
    TRY(choose_event(profile, query->event, &choice->event));
    TRY(choose_processes(profile, query, choice->processes));
    TRY(choose_threads(profile, query, choice));
    choose_owners(profile, query, choice);
    TRY(labels_check(profile, query));
    TRY(states_check(profile, query));
    for (size_t i = 0; i < profile->contexts.count; i++) {
        const struct profile_context *context = &profile->contexts.items[i];
        choice->contexts[i] =
            choice->threads[context->thread] && labels_match(context->tags, query);
        choice->states[i] = states_match(context, query);
    }
    return NULL;
}

void choice_free(struct choice *choice)
{
    free(choice->processes);
    free(choice->owners);
    free(choice->threads);
    free(choice->contexts);
    free(choice->states);
    vector_free(&choice->times);
}

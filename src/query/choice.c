#include "query/choice.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/units.h"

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
        if (choice->processes[thread->process])
            vector_push(&candidates.all, (struct candidate){i, thread->tid, thread->name});
    }
    return choose(&candidates, query->threads.items, query->threads.count, choice->threads);
}

static struct error *choose_event(const struct profile *profile, const char *name, uint32_t *event)
{
    if (!name) {
        *event = profile->events.count > 1;
        return NULL;
    }
    CLEANUP(buffer_free) struct buffer list = {0};
    for (*event = 1; *event < profile->events.count; ++*event) {
        const char *known = profile->events.items[*event].name;
        if (strcmp(known, name) == 0)
            return NULL;
        buffer_add_format(&list, "%s%s", list.size ? ", " : "", known);
    }
    return error_with_fix(error_new("no event is named '%s'", name), "The profile has %s.",
                          list.size ? buffer_text(&list) : "none");
}

struct error *choice_make(const struct profile *profile, const struct query *query,
                          struct choice *choice)
{
    choice->processes = allocate_zeroed(profile->processes.count, sizeof(bool));
    choice->threads = allocate_zeroed(profile->threads.count, sizeof(bool));
    TRY(choose_event(profile, query->event, &choice->event));
    TRY(choose_processes(profile, query, choice->processes));
    return choose_threads(profile, query, choice);
}

void choice_free(struct choice *choice)
{
    free(choice->processes);
    free(choice->threads);
}

#include "query/states.h"

#include <string.h>

#include "base/buffer.h"

#define MOST_OFFERED 12

void state_split_add(struct state_split *split, const struct profile_context *context,
                     uint64_t samples)
{
    split->states[context->state] += samples;
    if (!*context->call)
        return;
    uintptr_t key = (uintptr_t)context->call;
    if (!map_get(&split->places, key)) {
        vector_push(&split->calls, (struct call_total){.call = context->call});
        map_put(&split->places, key, split->calls.count);
    }
    split->calls.items[map_get(&split->places, key) - 1].samples += samples;
}

static int largest_first(const void *left, const void *right)
{
    const struct call_total *a = left;
    const struct call_total *b = right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : strcmp(a->call, b->call);
}

void state_split_finish(struct state_split *split)
{
    map_free(&split->places);
    vector_sort(&split->calls, largest_first);
}

void state_split_free(struct state_split *split)
{
    map_free(&split->places);
    vector_free(&split->calls);
}

void state_split_make(const struct selection *selection, struct state_split *split)
{
    *split = (struct state_split){0};
    vector_each (group, &selection->groups)
        state_split_add(split, selection_context(selection, group), group->samples);
    state_split_finish(split);
}

bool states_match(const struct profile_context *context, const struct query *query)
{
    vector_each (word, &query->states) {
        if (strcmp(*word, state_names[context->state]) == 0 || strcmp(*word, context->call) == 0)
            return true;
    }
    return query->states.count == 0;
}

static struct error *check_word(const struct state_split *all, const char *word)
{
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++) {
        if (strcmp(word, state_names[state]) == 0)
            return NULL;
    }
    CLEANUP(buffer_free) struct buffer list = {0};
    for (size_t i = 0; i < all->calls.count; i++) {
        if (strcmp(word, all->calls.items[i].call) == 0)
            return NULL;
        if (i < MOST_OFFERED)
            buffer_add_format(&list, "%s%s",
                              i ? ", " : ", or a system call: ", all->calls.items[i].call);
    }
    return error_with_fix(error_new("no state matches '%s'", word),
                          "Use running, runnable or blocked%s.", buffer_text(&list));
}

struct error *states_check(const struct profile *profile, const struct query *query)
{
    if (!query->states.count)
        return NULL;
    CLEANUP(state_split_free) struct state_split all = {0};
    vector_each (context, &profile->contexts)
        state_split_add(&all, context, 1);
    state_split_finish(&all);
    vector_each (word, &query->states)
        TRY(check_word(&all, *word));
    return NULL;
}

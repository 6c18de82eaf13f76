#include "output/viewer/hottest.h"

#include "query/annotate/visits.h"

/* A caller is worth a look too, but less than the place where the time is spent. */
#define CALLER_DISCOUNT 16.0

struct ranked {
    uint32_t key;
    double heat;
};

static int hottest_first(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->key, b->key);
}

static struct stack_weight *weigh_stacks(const struct viewer_subject *subject)
{
    struct query query = subject->query ? *subject->query : (struct query){0};
    query.samples_optional = true;
    CLEANUP(selection_free) struct selection selection;
    /* If it fails, it has no samples, and any order will do. */
    error_free(selection_make(subject->profile, &query, &selection));
    return stack_weights_make(&selection);
}

static void rank(const struct viewer_subject *subject, bool of_code, struct viewer_keys *keys)
{
    const struct profile *profile = subject->profile;
    AUTO_FREE struct stack_weight *weights = weigh_stacks(subject);
    CLEANUP(visits_free) struct visits visits = {0};
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        const struct profile_frame *frame = profile_stack_frame(profile, stack);
        uint32_t key = of_code ? frame->code : frame->function;
        if (key)
            vector_push(&visits.all, (struct visit){key, weights[stack].own, &weights[stack]});
    }
    visits_sort(&visits);
    VECTOR(struct ranked) all = {0};
    for (size_t next = 0; next < visits.all.count;) {
        uint32_t key = visits.all.items[next].key;
        struct cost cost = visits_take(&visits, &next, key);
        vector_push(&all,
                    (struct ranked){key, (double)cost.self + (double)cost.total / CALLER_DISCOUNT});
    }
    vector_sort(&all, hottest_first);
    vector_each (entry, &all)
        vector_push(&keys->all, entry->key);
    vector_free(&all);
}

void hottest_functions(const struct viewer_subject *subject, struct viewer_keys *keys)
{
    rank(subject, false, keys);
}

void hottest_code(const struct viewer_subject *subject, struct viewer_keys *keys)
{
    rank(subject, true, keys);
}

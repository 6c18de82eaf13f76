#include "query/annotate/visits.h"

bool stack_ends_inlined(const struct profile *profile, uint32_t stack)
{
    const struct profile_frame *inner = profile_stack_frame(profile, stack);
    const struct profile_frame *outer =
        profile_stack_frame(profile, profile->stacks.items[stack].parent);
    return inner->code && inner->code == outer->code && inner->address == outer->address &&
           inner->inline_depth > outer->inline_depth;
}

struct stack_weight *stack_weights_make(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    size_t count = profile->stacks.count;
    struct stack_weight *weights = allocate_zeroed(count, sizeof *weights);
    vector_each (group, &selection->groups)
        weights[group->stack].own += group->weight;
    /* Here `order` counts from the parent's, and `size` leaves the stack itself out at first. */
    for (size_t stack = count - 1; stack; stack--) {
        struct stack_weight *weight = &weights[stack];
        struct stack_weight *parent = &weights[profile->stacks.items[stack].parent];
        weight->total += weight->own;
        weight->physical += weight->own;
        weight->size++;
        weight->order = parent->size + 1;
        parent->size += weight->size;
        parent->total += weight->total;
        if (weight->physical && stack_ends_inlined(profile, stack))
            parent->physical += weight->physical;
    }
    for (size_t stack = 1; stack < count; stack++)
        weights[stack].order += weights[profile->stacks.items[stack].parent].order;
    return weights;
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(((const struct visit *)a)->key, ((const struct visit *)b)->key);
}

static int compare_orders(const void *a, const void *b)
{
    return COMPARE(((const struct visit *)a)->weight->order,
                   ((const struct visit *)b)->weight->order);
}

void visits_sort(struct visits *visits)
{
    vector_sort(&visits->all, compare_keys);
}

struct cost visits_take(struct visits *visits, size_t *next, uint64_t last_key)
{
    size_t first = *next;
    while (*next < visits->all.count && visits->all.items[*next].key <= last_key)
        ++*next;
    if (*next - first > 1)
        qsort(visits->all.items + first, *next - first, sizeof(struct visit), compare_orders);
    struct cost cost = {0};
    uint32_t counted_until = 0;
    for (size_t i = first; i < *next; i++) {
        const struct visit *visit = &visits->all.items[i];
        cost.self += visit->self;
        if (visit->weight->order >= counted_until) {
            cost.total += visit->weight->total;
            counted_until = visit->weight->order + visit->weight->size;
        }
    }
    return cost;
}

void visits_free(struct visits *visits)
{
    vector_free(&visits->all);
}

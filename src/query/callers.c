#include "query/callers.h"

#define NODE_LIMIT 1000000
#define STEP_LIMIT 50000000

/* Stacks on their way from leaf to root: the frame that they have reached, and their last node. */
struct climber {
    uint32_t frame; /* a node of the top-down tree */
    uint32_t node;
    uint64_t weight;
};

struct climbers {
    VECTOR(struct climber) all;
};

static void climb_one_level(const struct tree *top_down, uint64_t least, struct climbers *climbers,
                            struct tree *callers)
{
    vector_each (climber, &climbers->all) {
        const struct tree_node *frame = &top_down->nodes.items[climber->frame];
        climber->node = tree_child(callers, climber->node, frame->row);
        climber->frame = frame->parent;
        callers->nodes.items[climber->node].is_restored |= frame->is_restored;
        callers->nodes.items[climber->node].total += climber->weight;
    }
    size_t kept = 0;
    vector_each (climber, &climbers->all) {
        struct tree_node *node = &callers->nodes.items[climber->node];
        if (!climber->frame)
            node->self += climber->weight;
        else if (node->total >= least)
            climbers->all.items[kept++] = *climber;
    }
    climbers->all.count = kept;
}

uint32_t callers_make(const struct tree *top_down, uint64_t least, struct tree *callers)
{
    struct climbers climbers = {0};
    for (uint32_t i = 1; i < top_down->nodes.count; i++) {
        if (top_down->nodes.items[i].self)
            vector_push(&climbers.all, (struct climber){i, 0, top_down->nodes.items[i].self});
    }
    tree_init(callers);
    callers->nodes.items[0].total = top_down->nodes.items[0].total;
    uint32_t depth = 0;
    for (size_t steps = 0;
         climbers.all.count && steps < STEP_LIMIT && callers->nodes.count < NODE_LIMIT; depth++) {
        steps += climbers.all.count;
        climb_one_level(top_down, least, &climbers, callers);
    }
    bool stopped = climbers.all.count > 0;
    vector_free(&climbers.all);
    tree_link(callers);
    return stopped ? depth : 0;
}

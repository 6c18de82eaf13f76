#include "profile/segment.h"

enum reserved_node {
    NODE_ROOT,
    NODE_MISSING,
    RESERVED_NODES
};

/* The profile's stack for a node, and the samples for which that is so. */
struct known_stack {
    struct validity validity;
    uint32_t stack;
};

struct resolver {
    struct segment *segment;
    struct profile *profile;
    const struct stand_ins *stand_ins;
    struct known_stack *known[2]; /* by node: below a true root, and below `[truncated]` */
    uint32_t *lasting; /* by node: the first of those if it holds for all, and fits in a cache */
    VECTOR(uint32_t) path;
};

void segment_start_location(struct segment *segment, uint64_t id)
{
    id_table_put(&segment->location_ids, id, segment->frame_lists.count + 1);
}

void segment_start_tail_call(struct segment *segment, uint32_t location, uint32_t callee)
{
    map_put(&segment->tail_calls, map_pair(location, callee), segment->frame_lists.count + 1);
}

void segment_add_frame(struct segment *segment, uint32_t frame)
{
    vector_push(&segment->frame_lists, frame);
}

void segment_end_location(struct segment *segment)
{
    vector_push(&segment->frame_lists, 0);
}

uint32_t segment_first_frame(const struct segment *segment, uint64_t id)
{
    uint32_t place = id_table_get(&segment->location_ids, id);
    return place ? segment->frame_lists.items[place - 1] : 0;
}

static void reserve_nodes(struct segment *segment)
{
    if (!segment->nodes.count)
        vector_resize(&segment->nodes, RESERVED_NODES);
}

/* Only a node that exists already can be a parent, so there are no cycles. */
void segment_add_stack(struct segment *segment, const struct stack_record *record)
{
    reserve_nodes(segment);
    uint32_t parent = id_table_get(&segment->stack_ids, record->parent);
    bool rootless = parent ? segment->nodes.items[parent].rootless : record->parent != 0;
    for (size_t i = 0; i < record->locations.count; i++) {
        vector_push(&segment->nodes,
                    (struct segment_node){parent, record->locations.items[i], rootless});
        parent = segment->nodes.count - 1;
        id_table_put(&segment->stack_ids, record->id + i, parent);
    }
    segment->has_rootless |= rootless;
}

/* A loop of its own, because here the cache misses of many samples overlap. */
static void find_nodes(struct segment *segment, struct profile *profile, uint32_t missing_root)
{
    for (size_t i = segment->first_sample; i < profile->samples.count; i++) {
        struct profile_sample *sample = &profile->samples.items[i];
        if (i + SAMPLE_LOOKAHEAD < profile->samples.count)
            id_table_prefetch(&segment->stack_ids, sample[SAMPLE_LOOKAHEAD].stack);
        if (!sample->stack)
            continue;
        uint32_t node = id_table_get(&segment->stack_ids, sample->stack);
        sample->stack = node ? node : NODE_MISSING;
        if (node && !(segment->has_rootless && segment->nodes.items[node].rootless))
            continue;
        struct profile_context context = profile->contexts.items[sample->context];
        context.flags |= SAMPLE_TRUNCATED;
        context.problem = missing_root;
        sample->context = profile_add_context(profile, &context);
    }
}

static uint32_t add_frames(struct resolver *resolver, uint32_t stack, uint32_t place)
{
    for (const uint32_t *frame = &resolver->segment->frame_lists.items[place - 1]; *frame; frame++)
        stack = profile_add_stack(resolver->profile, stack, *frame);
    return stack;
}

static uint32_t add_location(struct resolver *resolver, uint32_t stack, uint32_t caller,
                             uint64_t location)
{
    const struct segment *segment = resolver->segment;
    uint32_t place = id_table_get(&segment->location_ids, location);
    if (!place)
        return profile_add_stack(resolver->profile, stack, resolver->stand_ins->missing);
    if (segment->tail_calls.count) {
        uint32_t code = resolver->profile->frames.items[segment->frame_lists.items[place - 1]].code;
        uint32_t hidden = map_get(&segment->tail_calls, map_pair(caller, code));
        if (hidden)
            stack = add_frames(resolver, stack, hidden);
    }
    return add_frames(resolver, stack, place);
}

static bool is_full(const struct profile *profile)
{
    return profile->stacks.count > PROFILE_STACK_LIMIT;
}

/* Climbs to the nearest node whose stack is known for this sample, and works down from there. */
static uint32_t resolve(struct resolver *resolver, uint32_t leaf, bool truncated,
                        struct moment moment)
{
    struct segment *segment = resolver->segment;
    struct known_stack *known = resolver->known[truncated];
    uint32_t node = leaf;
    resolver->path.count = 0;
    while (node != NODE_ROOT && !validity_covers(&known[node].validity, moment)) {
        vector_push(&resolver->path, node);
        node = segment->nodes.items[node].parent;
    }
    struct known_stack here = known[node];
    if (node == NODE_ROOT) {
        here.validity = ALWAYS_VALID;
        if (truncated)
            here.stack = profile_add_stack(resolver->profile, 0, resolver->stand_ins->truncated);
    }
    if (leaf == NODE_ROOT)
        return profile_add_stack(resolver->profile, here.stack, resolver->stand_ins->empty);
    while (resolver->path.count && !is_full(resolver->profile)) {
        node = resolver->path.items[--resolver->path.count];
        uint64_t location = corrections_apply(
            &segment->corrections, segment->nodes.items[node].location, moment, &here.validity);
        uint32_t caller = segment->nodes.items[segment->nodes.items[node].parent].location;
        here.stack = add_location(resolver, here.stack, caller, location);
        known[node] = here;
    }
    if (!truncated && validity_is_lasting(&here.validity))
        resolver->lasting[leaf] = here.stack;
    return here.stack;
}

struct error *segment_close(struct segment *segment, struct profile *profile,
                            const struct stand_ins *stand_ins)
{
    reserve_nodes(segment);
    find_nodes(segment, profile, stand_ins->missing_root);
    id_table_free(&segment->stack_ids);
    corrections_prepare(&segment->corrections);
    AUTO_FREE struct known_stack *whole = allocate_zeroed(segment->nodes.count, sizeof *whole);
    AUTO_FREE struct known_stack *cut = allocate_zeroed(segment->nodes.count, sizeof *cut);
    AUTO_FREE uint32_t *lasting = allocate_zeroed(segment->nodes.count, sizeof *lasting);
    struct resolver resolver = {segment, profile, stand_ins, {whole, cut}, lasting, {0}};
    for (size_t i = segment->first_sample; i < profile->samples.count && !is_full(profile); i++) {
        struct profile_sample *sample = &profile->samples.items[i];
        if (i + SAMPLE_LOOKAHEAD < profile->samples.count)
            __builtin_prefetch(&lasting[sample[SAMPLE_LOOKAHEAD].stack]);
        bool truncated = profile->contexts.items[sample->context].flags & SAMPLE_TRUNCATED;
        uint32_t known = truncated ? 0 : lasting[sample->stack];
        sample->stack =
            known ? known
                  : resolve(&resolver, sample->stack, truncated, (struct moment){i, sample->time});
    }
    vector_free(&resolver.path);
    segment_free(segment);
    segment->first_sample = profile->samples.count;
    return is_full(profile) ? profile_too_large("distinct stacks", PROFILE_STACK_LIMIT) : NULL;
}

void segment_free(struct segment *segment)
{
    id_table_free(&segment->location_ids);
    id_table_free(&segment->stack_ids);
    vector_free(&segment->frame_lists);
    map_free(&segment->tail_calls);
    vector_free(&segment->nodes);
    corrections_free(&segment->corrections);
    segment->has_rootless = false;
}

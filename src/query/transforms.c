#include "query/transforms.h"

#include "query/pattern.h"

/* One transform at work. A stack with no frames is all zero, as stack 0 is, and is no parent. */
struct pass {
    struct profile *profile;
    enum transform_kind kind;
    const bool *matched; /* by function */
    bool *passes;        /* by stack: some frame of it matched */
    uint32_t *nested;    /* by stack: how many frames are left of its innermost physical one */
    struct map twins;    /* by frame and inline depth */
};

enum verdict {
    FRAME_STAYS,
    FRAME_GOES,
    FRAME_REPLACES_CALLER,
};

static bool has_pattern(const struct transform *transform)
{
    return transform->pattern != NULL;
}

static enum pattern_subject subject_of(const struct transform *transform)
{
    return transform->kind == TRANSFORM_FLATTEN ? PATTERN_MODULE : PATTERN_FUNCTION;
}

/* `caller` is the function of the nearest frame that is left, or 0. */
static enum verdict judge(const struct pass *pass, const struct profile_frame *frame,
                          uint32_t caller, bool passes)
{
    bool matches = pass->matched[frame->function];
    switch (pass->kind) {
    case TRANSFORM_FOCUS:
        return passes ? FRAME_STAYS : FRAME_GOES;
    case TRANSFORM_HIDE:
        return matches ? FRAME_GOES : FRAME_STAYS;
    case TRANSFORM_FLATTEN:
        return matches && pass->matched[caller] ? FRAME_GOES : FRAME_STAYS;
    case TRANSFORM_COLLAPSE_RECURSION: {
        /* Frames that share only their lack of a name are not known to be one function. */
        bool is_named = !(pass->profile->functions.items[caller].flags & FUNCTION_UNKNOWN);
        return caller == frame->function && is_named ? FRAME_REPLACES_CALLER : FRAME_STAYS;
    }
    case TRANSFORM_NO_INLINE:
        return frame->inline_depth || frame->flags & FRAME_RESTORED ? FRAME_GOES : FRAME_STAYS;
    default:
        return FRAME_STAYS;
    }
}

/* An inlined frame must not pass for a part of whatever physical frame comes before it now. */
static uint32_t frame_at_depth(struct pass *pass, uint32_t frame, uint32_t depth)
{
    struct profile *profile = pass->profile;
    struct profile_frame twin = profile->frames.items[frame];
    if (twin.inline_depth == depth)
        return frame;
    if (!map_get(&pass->twins, map_pair(frame, depth))) {
        twin.inline_depth = depth;
        twin.flags |= FRAME_WAS_INLINED;
        map_put(&pass->twins, map_pair(frame, depth), profile->frames.count);
        vector_push(&profile->frames, twin);
    }
    return map_get(&pass->twins, map_pair(frame, depth));
}

/* Its parent has been rewritten already. */
static void rewrite_stack(struct pass *pass, uint32_t index)
{
    struct profile *profile = pass->profile;
    struct profile_stack *stacks = profile->stacks.items;
    struct stack_origin *origins = profile->origins.items;
    uint32_t parent = stacks[index].parent;
    const struct profile_frame *frame = profile_stack_frame(profile, index);
    uint32_t caller = profile_stack_frame(profile, parent)->function;
    uint32_t depth = frame->inline_depth ? pass->nested[parent] : 0;
    pass->passes[index] = pass->passes[parent] || pass->matched[frame->function];

    enum verdict verdict = judge(pass, frame, caller, pass->passes[index]);
    if (verdict == FRAME_GOES) {
        stacks[index] = stacks[parent];
        origins[index].innermost = caller ? origins[parent].innermost : index;
        pass->nested[index] = depth;
        return;
    }
    if (verdict == FRAME_REPLACES_CALLER) {
        parent = stacks[parent].parent;
        depth -= depth > 0;
    }
    stacks[index].parent = stacks[parent].frame ? parent : 0;
    stacks[index].frame = frame_at_depth(pass, stacks[index].frame, depth);
    pass->nested[index] = depth + 1;
}

static void run_pass(struct profile *profile, enum transform_kind kind, const bool *matched)
{
    AUTO_FREE bool *passes = allocate_zeroed(profile->stacks.count, sizeof *passes);
    AUTO_FREE uint32_t *nested = allocate_zeroed(profile->stacks.count, sizeof *nested);
    struct pass pass = {profile, kind, matched, passes, nested, {0}};
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        struct stack_origin *origin = &profile->origins.items[stack];
        if (profile->stacks.items[stack].frame)
            rewrite_stack(&pass, stack);
        if (kind == TRANSFORM_FOCUS && !passes[stack] && origin->fate == STACK_KEPT)
            origin->fate = STACK_OUT_OF_FOCUS;
        if (kind == TRANSFORM_EXCLUDE && passes[stack])
            origin->fate = STACK_EXCLUDED;
    }
    map_free(&pass.twins);
}

static void name_empty_stacks(struct profile *profile)
{
    struct profile_function function = profile->functions.items[0];
    function.name = function.shown_name = profile_text(profile, HIDDEN_NAME);
    struct profile_frame frame = profile->frames.items[0];
    frame.function = profile->functions.count;
    vector_push(&profile->functions, function);
    vector_push(&profile->frames, frame);
    for (size_t stack = 1; stack < profile->stacks.count; stack++) {
        if (!profile->stacks.items[stack].frame)
            profile->stacks.items[stack].frame = profile->frames.count - 1;
    }
}

/* Free `*matched` even after an error. */
static struct error *find_matches(const struct profile *profile, const struct transform *transform,
                                  bool **matched, size_t *count)
{
    *matched = allocate_zeroed(profile->functions.count, sizeof **matched);
    if (!has_pattern(transform))
        return NULL;
    CLEANUP(pattern_free) struct pattern pattern = {0};
    TRY(pattern_compile(transform->pattern, &pattern));
    *count += pattern_mark(&pattern, subject_of(transform), profile, *matched);
    return NULL;
}

struct error *transforms_reshape(struct profile *profile, const struct query *query)
{
    if (!query->transforms.count)
        return NULL;
    vector_resize(&profile->origins, profile->stacks.count);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++)
        profile->origins.items[stack] =
            (struct stack_origin){profile->stacks.items[stack], stack, STACK_KEPT};
    vector_each (transform, &query->transforms) {
        AUTO_FREE bool *matched = NULL;
        size_t count = 0;
        TRY(find_matches(profile, transform, &matched, &count));
        run_pass(profile, transform->kind, matched);
    }
    name_empty_stacks(profile);
    return NULL;
}

struct error *transforms_check(const struct profile *const *profiles, size_t count,
                               const struct query *query)
{
    vector_each (transform, &query->transforms) {
        size_t found = 0;
        for (size_t i = 0; i < count && !found; i++) {
            AUTO_FREE bool *matched = NULL;
            TRY(find_matches(profiles[i], transform, &matched, &found));
        }
        if (count && has_pattern(transform) && !found)
            return pattern_unmatched(transform->pattern, subject_of(transform), profiles[0]);
    }
    return NULL;
}

struct error *transforms_apply(struct profile *profile, const struct query *query)
{
    TRY(transforms_check(&(const struct profile *){profile}, 1, query));
    return transforms_reshape(profile, query);
}

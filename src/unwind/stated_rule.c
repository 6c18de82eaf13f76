#include "unwind/stated_rule.h"

#include "unwind/look_ahead.h"
#include "unwind/problems.h"

static enum step leave_by_instructions(struct walk *walk, const struct place *place)
{
    struct frame_shape shape = walk_frame_shape(walk, place);
    return walk_leave_by_shape(walk, &shape) == STEP_DONE ? STEP_DONE : look_ahead_leave(walk);
}

enum step stated_rule_leave(struct walk *walk, const struct place *place)
{
    const struct code *code = place->code;
    bool is_fixed = code->flags & CODE_FIXED_FRAME;
    if (!is_fixed && !(code->flags & CODE_PIECE && code->flags & CODE_FRAME_POINTER))
        return STEP_DECLINED;
    /* Where they can be followed, the instructions also tell where the caller's rbp is. */
    if ((is_fixed || walk->interrupted) && leave_by_instructions(walk, place) == STEP_DONE)
        return STEP_DONE;
    if (!is_fixed)
        return walk_leave_by_frame_pointer(walk);
    struct frame_shape shape = {.known = true,
                                .return_by_sp = true,
                                .return_register = X86_REGISTER_COUNT,
                                .sp_offset = (int32_t)code->frame_size};
    return walk_leave_by_shape(walk, &shape) == STEP_DONE ? STEP_DONE
                                                          : walk_fail(walk, &problem_no_rule);
}

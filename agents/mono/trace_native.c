#include "trace_native.h"

#include <stdbool.h>
#include <unwind.h>

#include "trace_state.h"

#define DWARF_RBP 6
#define FRAMES_MOST 12

/* In place of a frame's size in words, which is even: it has a frame pointer, so it may vary. */
#define SIZE_VARIES 1

struct lesson {
    const uintptr_t *first_slot;
    uintptr_t wrapper_return;
    size_t count;
    struct {
        const uintptr_t *slot;
        const uintptr_t *rbp;
    } frames[FRAMES_MOST];
};

const uintptr_t *native_steps_skip(const struct pair_table *steps, const uintptr_t *slot,
                                   const uintptr_t *limit)
{
    uint64_t size;
    while (slot < limit && (size = pair_table_find(steps, *slot, 0)) > SIZE_VARIES)
        slot += size;
    return slot;
}

/* What libgcc calls a frame's CFA here is its stack pointer. */
static _Unwind_Reason_Code on_frame(struct _Unwind_Context *frame, void *context)
{
    struct lesson *lesson = context;
    const uintptr_t *slot = (const uintptr_t *)pointer_of(_Unwind_GetCFA(frame)) - 1;
    if (slot < lesson->first_slot)
        return _URC_NO_REASON;
    lesson->frames[lesson->count].slot = slot;
    lesson->frames[lesson->count++].rbp = pointer_of(_Unwind_GetGR(frame, DWARF_RBP));
    bool is_last = *slot == lesson->wrapper_return || lesson->count == FRAMES_MOST;
    return is_last ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void native_steps_learn(struct pair_table *steps, const uintptr_t *slot, uintptr_t wrapper_return)
{
    struct lesson lesson = {.first_slot = slot, .wrapper_return = wrapper_return};
    _Unwind_Backtrace(on_frame, &lesson);
    if (!lesson.count || *lesson.frames[lesson.count - 1].slot != wrapper_return)
        return;
    for (size_t i = 0; i + 1 < lesson.count; i++) {
        const uintptr_t *from = lesson.frames[i].slot;
        const uintptr_t *to = lesson.frames[i + 1].slot;
        pair_table_add(steps, *from, 0, lesson.frames[i].rbp == to - 1 ? SIZE_VARIES : to - from);
    }
}

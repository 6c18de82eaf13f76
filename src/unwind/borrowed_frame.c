#include "unwind/borrowed_frame.h"

bool borrowed_frame_fits(struct walk *walk, const struct short_row *row, uint32_t extra)
{
    uint64_t top = walk->registers.value[X86_SP] + extra + row->cfa.offset;
    uint64_t pc;
    if (!walk_read(walk, top - walk->process->word_size, &pc))
        return false;
    /* An interpreter is called by native code. */
    const struct mapping *caller = process_locate(walk->process, pc - 1).mapping;
    return caller && caller->image->binary && walk_is_return_address(walk, pc);
}

enum step borrowed_frame_leave(struct walk *walk, const struct short_row *row, uint32_t extra)
{
    if (!borrowed_frame_fits(walk, row, extra))
        return STEP_DECLINED;
    walk->registers.value[X86_SP] += extra;
    return row_step(walk, row, 0);
}

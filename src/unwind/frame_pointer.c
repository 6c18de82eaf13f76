#include "unwind/frame_pointer.h"

bool frame_pointer_recover(struct walk *walk, const struct place *place)
{
    if (registers_has(&walk->registers, X86_BP))
        return true;
    struct frame_shape shape = walk_frame_shape(walk, place);
    uint64_t slot = walk->registers.value[X86_SP] + shape.sp_offset;
    uint64_t pc;
    if (!shape.return_by_bp || !shape.return_by_sp || shape.sp_varies ||
        !walk_read(walk, slot, &pc) || !walk_is_return_address(walk, pc))
        return false;
    registers_set(&walk->registers, X86_BP, slot - shape.bp_offset);
    return true;
}

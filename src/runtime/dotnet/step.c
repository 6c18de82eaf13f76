#include "runtime/dotnet/step.h"

#include "runtime/dotnet/frames.h"
#include "runtime/dotnet/label.h"

#define WORD 8
#define DIRECT_CALL 0xe8
#define CALL_OPERAND_BYTES 4

static const struct problem unread_frame = {
    PROBLEM_TRUNCATED,
    "the layout of a .NET frame could not be read from its code",
    "Start the program under jitsight record, with DOTNET_PerfMapEnabled unset.",
};

/* NULL unless the place is in a method whose frame we understand. */
static const struct frame_row *row_at(struct walk *walk, const struct place *place)
{
    struct code *code = place->code;
    if (!code || code->kind != DOTNET_METHOD ||
        (!code->bytes && !process_fetch_code(walk->process, code, place->address - place->offset)))
        return NULL;
    const struct frame_row *row = dotnet_frame_row(code, place->offset);
    return row->base == FRAME_UNKNOWN ? NULL : row;
}

/*
 * An OSR method is entered as if its tier-0 version had called it, but that call never returns: the
 * two frames are one, and the method is shown once.
 */
static enum step leave_tier0_frame(struct walk *walk, uint64_t slot,
                                   struct dotnet_outlines *outlines)
{
    uint64_t address;
    if (!walk_read(walk, slot, &address))
        return STEP_FAILED;
    struct place tier0 =
        dotnet_outline(outlines, walk->process, process_locate(walk->process, address - 1));
    const struct frame_row *row = row_at(walk, &tier0);
    if (!row || row->base != FRAME_BY_BP)
        return walk_fail(walk, &unread_frame);
    slot += WORD + row->depth;
    uint64_t bp;
    return walk_read(walk, slot - WORD, &bp) ? walk_return(walk, slot, bp) : STEP_FAILED;
}

static enum step leave_method(struct walk *walk, const struct frame_row *row,
                              struct dotnet_outlines *outlines)
{
    uint64_t bp = walk->registers.value[X86_BP];
    if (row->base == FRAME_BY_BP && !registers_has(&walk->registers, X86_BP))
        return walk_fail(walk, &unread_frame);
    uint64_t slot =
        row->base == FRAME_BY_BP ? bp + WORD : walk->registers.value[X86_SP] + row->depth;
    if (row->on_tier0_frame)
        return leave_tier0_frame(walk, slot, outlines);
    if (row->bp_below && !walk_read(walk, slot - row->bp_below, &bp))
        return STEP_FAILED;
    return walk_return(walk, slot, bp);
}

/* A method calls its own finally blocks, which is no recursion. */
static bool has_called_own_funclet(const struct walk *walk, const struct place *place)
{
    if (walk->interrupted || !walk->frames.count)
        return false;
    uint64_t callee_offset = vector_last(&walk->frames).address - (place->address - place->offset);
    return callee_offset < place->code->size && callee_offset > place->offset &&
           dotnet_frame_row(place->code, callee_offset)->in_funclet &&
           place->offset >= CALL_OPERAND_BYTES &&
           place->code->bytes[place->offset - CALL_OPERAND_BYTES] == DIRECT_CALL;
}

enum step dotnet_step_method(struct walk *walk, const struct place *place,
                             struct dotnet_outlines *outlines)
{
    struct place method = dotnet_outline(outlines, walk->process, *place);
    if (!method.code ||
        (method.code->kind != DOTNET_METHOD && method.code->kind != DOTNET_COLD_PART))
        return STEP_DECLINED;
    const struct frame_row *row = row_at(walk, &method);
    if (!row || !has_called_own_funclet(walk, &method))
        walk_add(walk, place);
    /* As under Yama, which keeps an attach from the process's memory. */
    if (method.code->kind == DOTNET_METHOD && !method.code->bytes)
        return walk_leave(walk, place);
    return row ? leave_method(walk, row, outlines) : walk_fail(walk, &unread_frame);
}

#include "unwind/walk.h"

#include "unwind/frame_pointer.h"
#include "unwind/instruction.h"
#include "unwind/look_ahead.h"
#include "unwind/problems.h"
#include "unwind/signal_frame.h"
#include "unwind/site_cache.h"
#include "unwind/stack_reader.h"
#include "unwind/stated_rule.h"

#define REALIGNED_BYTES 16
#define FRAME_LIMIT (UINT64_C(1) << 28)

bool walk_read(struct walk *walk, uint64_t address, uint64_t *word)
{
    if (!stack_reader_read(walk->stack, address, word))
        return false;
    vector_push(&walk->reads, (struct stack_read){address, *word});
    return true;
}

enum step walk_fail(struct walk *walk, const struct problem *problem)
{
    if (!walk->failure)
        walk->failure = problem;
    return STEP_FAILED;
}

static struct image *binary_image(const struct place *place)
{
    return place->mapping && place->mapping->image->binary ? place->mapping->image : NULL;
}

void walk_add(struct walk *walk, const struct place *place)
{
    struct frame frame = {.address = place->address, .offset = place->offset, .code = place->code};
    if (!place->code && place->mapping) {
        frame.image = place->mapping->image;
        frame.offset = place->address - place->mapping->bias;
    }
    vector_push(&walk->frames, frame);
}

void walk_add_unnamed(struct walk *walk, uint64_t address, const struct problem *problem)
{
    vector_push(&walk->frames, (struct frame){.address = address, .problem = problem});
}

enum step walk_enter(struct walk *walk, uint64_t pc, uint64_t sp, const uint64_t *frame_pointer)
{
    walk->registers.known = 0;
    if (frame_pointer)
        registers_set(&walk->registers, X86_BP, *frame_pointer);
    registers_set(&walk->registers, X86_PC, pc);
    registers_set(&walk->registers, X86_SP, sp);
    walk->interrupted = false;
    return STEP_DONE;
}

static bool is_above_sp(const struct walk *walk, uint64_t address)
{
    return address - walk->registers.value[X86_SP] < FRAME_LIMIT;
}

enum step walk_return(struct walk *walk, uint64_t slot, uint64_t frame_pointer)
{
    uint64_t pc;
    if (!is_above_sp(walk, slot) || !walk_read(walk, slot, &pc))
        return walk_fail(walk, &problem_no_rule);
    stack_reader_anchor(walk->stack, slot);
    return walk_enter(walk, pc, slot + walk->process->word_size, &frame_pointer);
}

enum step walk_leave_by_frame_pointer(struct walk *walk)
{
    uint64_t bp = walk->registers.value[X86_BP];
    uint64_t callers_bp;
    if (!registers_has(&walk->registers, X86_BP) || !is_above_sp(walk, bp) ||
        bp % walk->process->word_size || !walk_read(walk, bp, &callers_bp))
        return walk_fail(walk, &problem_no_rule);
    return walk_return(walk, bp + walk->process->word_size, callers_bp);
}

bool walk_is_return_address(struct walk *walk, uint64_t pc)
{
    struct place place = process_locate(walk->process, pc - 1);
    struct image *image = binary_image(&place);
    if (!place.code && image)
        return site_cache_find(walk->sites, image, pc - place.mapping->bias, false).kind !=
               SITE_NO_RETURN;
    if (!place.code && !place.mapping)
        return false;
    if (place.code && place.code->flags & CODE_BYTECODE)
        return false;
    if (place.code)
        process_fetch_code(walk->process, place.code, place.address - place.offset);
    uint8_t before[LONGEST_CALL_BYTES];
    size_t size = MIN(sizeof before, place.code ? place.offset + 1 : pc - place.mapping->start);
    /* Where the code cannot be read any more, that it is code has to do. */
    return process_read_code(walk->process, pc - size, before, size) != size ||
           instruction_ends_in_call(before, size, walk->process->word_size);
}

enum step walk_leave_by_shape(struct walk *walk, const struct frame_shape *shape)
{
    const struct registers *registers = &walk->registers;
    bool has_bp = registers_has(registers, X86_BP);
    uint64_t bp = registers->value[X86_BP];
    uint64_t sp = registers->value[X86_SP];
    if (!shape->known)
        return STEP_DECLINED;
    if (registers_has(registers, shape->return_register)) {
        uint64_t pc = registers->value[shape->return_register];
        bool keeps_bp = has_bp && !shape->bp_saved && !shape->bp_lost;
        return walk->interrupted && walk_is_return_address(walk, pc)
                   ? walk_enter(walk, pc, sp, keeps_bp ? &bp : NULL)
                   : STEP_DECLINED;
    }

    bool by_bp = shape->return_by_bp && has_bp;
    if (shape->return_by_bp && !has_bp && shape->sp_varies)
        return STEP_DECLINED;
    uint64_t slot = by_bp ? bp + shape->bp_offset : sp + shape->sp_offset;
    uint64_t pc;
    if (!(by_bp || shape->return_by_sp) || !is_above_sp(walk, slot) ||
        !walk_read(walk, slot, &pc) || !walk_is_return_address(walk, pc))
        return STEP_DECLINED;
    uint64_t bp_slot = slot + shape->saved_bp_offset;
    if (shape->bp_saved)
        has_bp = is_above_sp(walk, bp_slot) && walk_read(walk, bp_slot, &bp);
    stack_reader_anchor(walk->stack, slot);
    return walk_enter(walk, pc, slot + walk->process->word_size,
                      has_bp && !shape->bp_lost ? &bp : NULL);
}

struct frame_shape walk_frame_shape(struct walk *walk, const struct place *place)
{
    struct code *code = place->code;
    struct image *image = binary_image(place);
    if (code && !code->shapes && !(code->flags & CODE_PIECE) &&
        process_fetch_code(walk->process, code, place->address - place->offset))
        code->shapes = frame_shapes_analyse(code->bytes, code->size, walk->process->word_size);
    if (code && code->shapes)
        return frame_shapes_at(code->shapes, place->offset);
    if (image)
        return site_cache_shape(walk->sites, image, place->address - place->mapping->bias);
    return (struct frame_shape){.return_register = X86_REGISTER_COUNT};
}

/*
 * A 32-bit `main` aligns the stack and pushes its return address again, so its frame pointer leads
 * to the copy. A caller with an unwind table needs the stack pointer from above the original.
 */
static void undo_realignment(struct walk *walk)
{
    uint64_t pc = walk->registers.value[X86_PC];
    uint64_t sp = walk->registers.value[X86_SP];
    struct place caller = process_locate(walk->process, pc - 1);
    struct image *image = binary_image(&caller);
    if (!image || !site_cache_find(walk->sites, image, pc - caller.mapping->bias, false).row)
        return;
    for (uint64_t offset = 0, word; offset < REALIGNED_BYTES; offset += sizeof(uint32_t)) {
        if (walk_read(walk, sp + offset, &word) && word == pc)
            walk->registers.value[X86_SP] = sp + offset + sizeof(uint32_t);
    }
}

static enum step leave_without_row(struct walk *walk, const struct place *place)
{
    enum step stated = place->code ? stated_rule_leave(walk, place) : STEP_DECLINED;
    if (stated != STEP_DECLINED)
        return stated;
    bool links_frames = place->code && place->code->flags & CODE_FRAME_POINTER;
    if (links_frames && !walk->interrupted && frame_pointer_recover(walk, place))
        return walk_leave_by_frame_pointer(walk);
    struct frame_shape shape = walk_frame_shape(walk, place);
    if (walk_leave_by_shape(walk, &shape) == STEP_DONE || look_ahead_leave(walk) == STEP_DONE)
        return STEP_DONE;

    if (walk_leave_by_frame_pointer(walk) != STEP_DONE)
        return STEP_FAILED;
    if (links_frames && !shape.known)
        return STEP_DONE;
    if (!walk_is_return_address(walk, walk->registers.value[X86_PC]))
        return walk_fail(walk, &problem_no_rule);
    if (walk->process->word_size == 4)
        undo_realignment(walk);
    walk->doubt = &problem_frame_pointer_only;
    return STEP_DONE;
}

/* An address that no call has pushed is named by its own instruction, not by the one before. */
static void name_by_pc(struct walk *walk, const struct place *place)
{
    if (walk->frames.count && vector_last(&walk->frames).address == place->address) {
        vector_last(&walk->frames).address++;
        vector_last(&walk->frames).offset++;
    }
}

static enum step leave_binary(struct walk *walk, const struct place *place, struct image *image)
{
    uint64_t bias = place->mapping->bias;
    struct site site = site_cache_find(walk->sites, image, walk->registers.value[X86_PC] - bias,
                                       walk->interrupted);
    switch (site.kind) {
    case SITE_PLAIN:
        break;
    case SITE_ROOT:
        return STEP_ROOT;
    case SITE_CONTEXT_RETURN:
        name_by_pc(walk, place);
        return STEP_ROOT;
    case SITE_SIGNAL_RETURN:
        name_by_pc(walk, place);
        return site.row ? row_step(walk, site.row, bias) : signal_frame_leave(walk);
    case SITE_AFTER_CLONE:
        if (registers_has(&walk->registers, X86_AX) && walk->registers.value[X86_AX] == 0)
            return STEP_ROOT;
        break;
    case SITE_GO_SWITCH:
        return walk_fail(walk, &problem_go_switch);
    case SITE_NO_RETURN:
        if (walk->frames.count && vector_last(&walk->frames).address == place->address)
            walk->frames.count--;
        return walk_fail(walk, &problem_bad_return);
    }
    if (!site.row)
        return leave_without_row(walk, place);
    bool needs_bp = site.row->cfa.kind == CFI_IS_REGISTER && site.row->cfa.base == X86_BP;
    if (needs_bp && !frame_pointer_recover(walk, place))
        return walk_fail(walk, &problem_no_frame_pointer);
    return row_step(walk, site.row, bias);
}

enum step walk_leave(struct walk *walk, const struct place *place)
{
    const struct code *code = place->code;
    struct image *image = binary_image(place);
    struct cfi_row row;
    uint64_t start = code ? code->address + code->unwind_shift : 0;
    if (code && code->unwind && cfi_table_find(code->unwind, start + place->offset, &row)) {
        struct short_row short_row;
        row_shorten(&row, &short_row);
        return row_step(walk, &short_row, place->address - place->offset - start);
    }
    if (image && !(code && code->flags & (CODE_FRAME_POINTER | CODE_FIXED_FRAME)))
        return leave_binary(walk, place, image);
    return leave_without_row(walk, place);
}

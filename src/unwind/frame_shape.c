#include "unwind/frame_shape.h"

#include <string.h>

#include "base/file.h"
#include "base/search.h"
#include "base/vector.h"
#include "binary/x86.h"
#include "unwind/instruction.h"

#define FUNCTION_LIMIT MIB
#define FRAME_LIMIT (1 << 28)
#define AHEAD_INSTRUCTIONS 128
#define NO_REGISTER X86_REGISTER_COUNT

struct shape_run {
    uint32_t offset;
    struct frame_shape shape;
};

struct frame_shapes {
    size_t count;
    struct shape_run runs[];
};

struct path {
    uint32_t offset;
    struct frame_shape shape;
};

struct analysis {
    const uint8_t *bytes;
    size_t size;
    int32_t word;
    uint32_t *shape_numbers; /* for each byte: an index into `shapes`, from 1 */
    VECTOR(struct frame_shape) shapes;
    VECTOR(struct path) branches;
    /* A call may never return, so what follows one gets its shape from a branch if it can. */
    VECTOR(struct path) after_calls;
    bool sp_varies;
};

static const struct frame_shape at_entry = {
    .known = true, .return_by_sp = true, .return_register = NO_REGISTER};

static bool shapes_equal(const struct frame_shape *a, const struct frame_shape *b)
{
    return a->return_by_sp == b->return_by_sp && a->return_by_bp == b->return_by_bp &&
           a->bp_saved == b->bp_saved && a->bp_lost == b->bp_lost &&
           a->return_register == b->return_register && a->sp_offset == b->sp_offset &&
           a->bp_offset == b->bp_offset && a->saved_bp_offset == b->saved_bp_offset;
}

static void set_sp(struct frame_shape *shape, bool known, int64_t offset)
{
    shape->return_by_sp = known && offset >= 0 && offset < FRAME_LIMIT;
    shape->sp_offset = shape->return_by_sp ? (int32_t)offset : 0;
}

static void overwrite_bp(struct frame_shape *shape, bool known, int64_t offset)
{
    shape->return_by_bp = known && offset >= 0 && offset < FRAME_LIMIT;
    shape->bp_offset = shape->return_by_bp ? (int32_t)offset : 0;
    shape->bp_lost = !shape->bp_saved;
}

static void store_bp(struct frame_shape *shape, int64_t above_sp)
{
    if (!shape->bp_saved && !shape->bp_lost && shape->return_by_sp && above_sp >= 0) {
        shape->bp_saved = true;
        shape->saved_bp_offset = (int32_t)(above_sp - shape->sp_offset);
    }
}

static void load_bp(struct frame_shape *shape, int64_t above_sp)
{
    overwrite_bp(shape, false, 0);
    if (shape->bp_saved && shape->return_by_sp &&
        above_sp - shape->sp_offset == shape->saved_bp_offset) {
        shape->bp_saved = false;
        shape->saved_bp_offset = 0;
    }
}

static void push(struct frame_shape *shape, unsigned operand, int32_t word)
{
    if (operand != NO_REGISTER && operand == shape->return_register) {
        shape->return_register = NO_REGISTER;
        set_sp(shape, true, 0);
        return;
    }
    set_sp(shape, shape->return_by_sp, shape->sp_offset + word);
    if (operand == X86_BP)
        store_bp(shape, 0);
}

static void pop(struct frame_shape *shape, unsigned operand, int32_t word)
{
    if (operand == X86_BP) {
        /* After a frame of varying size, this pop shows where the stack pointer is. */
        if (!shape->return_by_sp && shape->return_by_bp && shape->bp_saved)
            set_sp(shape, true, -(int64_t)shape->saved_bp_offset);
        load_bp(shape, 0);
    } else if (shape->return_by_sp && shape->sp_offset == 0 && !shape->return_by_bp) {
        shape->return_register = operand;
    }
    set_sp(shape, shape->return_by_sp && operand != X86_SP, shape->sp_offset - word);
}

static void apply(struct frame_shape *shape, const struct instruction *instruction, int32_t word)
{
    int64_t amount = instruction->amount;
    switch (instruction->effect) {
    case EFFECT_NONE:
        break;
    case EFFECT_PUSH:
        push(shape, instruction->operand, word);
        break;
    case EFFECT_POP:
        pop(shape, instruction->operand, word);
        break;
    case EFFECT_ADD_SP:
        set_sp(shape, shape->return_by_sp, shape->sp_offset - amount);
        break;
    case EFFECT_SP_FROM_BP:
        set_sp(shape, shape->return_by_bp, shape->bp_offset - amount);
        break;
    case EFFECT_BP_FROM_SP:
        overwrite_bp(shape, shape->return_by_sp, shape->sp_offset - amount);
        break;
    case EFFECT_STORE_BP:
        store_bp(shape, amount);
        break;
    case EFFECT_LOAD_BP:
        load_bp(shape, amount);
        break;
    case EFFECT_LEAVE:
        set_sp(shape, shape->return_by_bp, shape->bp_offset);
        pop(shape, X86_BP, word);
        break;
    case EFFECT_CHANGE_SP:
        set_sp(shape, false, 0);
        break;
    case EFFECT_CHANGE_BP:
        overwrite_bp(shape, false, 0);
        break;
    }
    if (instruction->flow == FLOW_CALL)
        shape->return_register = NO_REGISTER;
}

/*
 * A path meets one that came here before. It goes on only to spread the news that the stack pointer
 * varies, as in a loop that pushes, and only where rbp does not tell all anyway.
 */
static bool must_go_on(const struct frame_shape *earlier, struct frame_shape *shape)
{
    if (earlier->return_by_bp || !earlier->return_by_sp ||
        (shape->return_by_sp && shape->sp_offset == earlier->sp_offset))
        return false;
    *shape = *earlier;
    set_sp(shape, false, 0);
    return true;
}

/* What follows a call that never returns may well have another stack pointer, but a known one. */
static bool paths_disagree(const struct frame_shape *earlier, const struct frame_shape *shape,
                           bool after_call)
{
    return earlier->return_by_sp &&
           (!shape->return_by_sp || (!after_call && shape->sp_offset != earlier->sp_offset));
}

static void mark(struct analysis *analysis, const struct path *path, size_t length)
{
    if (!analysis->shapes.count || !shapes_equal(&vector_last(&analysis->shapes), &path->shape))
        vector_push(&analysis->shapes, path->shape);
    for (size_t i = 0; i < length; i++)
        analysis->shape_numbers[path->offset + i] = analysis->shapes.count;
}

/* `budget` counts instructions, since crafted code could make paths undo each other's marks. */
static void follow(struct analysis *analysis, struct path path, bool after_call, size_t *budget)
{
    for (; path.offset < analysis->size && *budget; --*budget) {
        uint32_t earlier = analysis->shape_numbers[path.offset];
        if (earlier &&
            paths_disagree(&analysis->shapes.items[earlier - 1], &path.shape, after_call))
            analysis->sp_varies = true;
        if (earlier &&
            (after_call || !must_go_on(&analysis->shapes.items[earlier - 1], &path.shape)))
            return;
        struct instruction instruction;
        if (!instruction_decode(analysis->bytes + path.offset, analysis->size - path.offset,
                                analysis->word, &instruction))
            return;
        mark(analysis, &path, instruction.length);
        apply(&path.shape, &instruction, analysis->word);
        path.offset += instruction.length;
        if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
            vector_push(&analysis->branches,
                        (struct path){path.offset + (uint32_t)instruction.amount, path.shape});
        if (instruction.flow == FLOW_CALL)
            vector_push(&analysis->after_calls, path);
        if (instruction.flow != FLOW_ON && instruction.flow != FLOW_BRANCH)
            return;
    }
}

static struct frame_shapes *collect_runs(const struct analysis *analysis)
{
    VECTOR(struct shape_run) runs = {0};
    for (size_t offset = 0; offset < analysis->size; offset++) {
        uint32_t number = analysis->shape_numbers[offset];
        if (offset && number == analysis->shape_numbers[offset - 1])
            continue;
        struct frame_shape shape = {.return_register = NO_REGISTER};
        if (number)
            shape = analysis->shapes.items[number - 1];
        shape.sp_varies = analysis->sp_varies;
        shape.known =
            shape.return_by_sp || shape.return_by_bp || shape.return_register != NO_REGISTER;
        if (!runs.count || !shapes_equal(&vector_last(&runs).shape, &shape))
            vector_push(&runs, (struct shape_run){offset, shape});
    }
    struct frame_shapes *shapes = allocate(sizeof *shapes + runs.count * sizeof *runs.items);
    shapes->count = runs.count;
    if (runs.count)
        memcpy(shapes->runs, runs.items, runs.count * sizeof *runs.items);
    vector_free(&runs);
    return shapes;
}

struct frame_shapes *frame_shapes_analyse(const uint8_t *bytes, size_t size, unsigned word_size)
{
    struct analysis analysis = {
        .bytes = bytes, .size = size <= FUNCTION_LIMIT ? size : 0, .word = (int32_t)word_size};
    analysis.shape_numbers = allocate_zeroed(analysis.size, sizeof *analysis.shape_numbers);
    size_t budget = 4 * analysis.size;
    vector_push(&analysis.branches, (struct path){0, at_entry});
    while (analysis.branches.count || analysis.after_calls.count) {
        if (analysis.branches.count)
            follow(&analysis, analysis.branches.items[--analysis.branches.count], false, &budget);
        else
            follow(&analysis, analysis.after_calls.items[--analysis.after_calls.count], true,
                   &budget);
    }
    struct frame_shapes *shapes = collect_runs(&analysis);
    free(analysis.shape_numbers);
    vector_free(&analysis.shapes);
    vector_free(&analysis.branches);
    vector_free(&analysis.after_calls);
    return shapes;
}

struct frame_shape frame_shapes_at(const struct frame_shapes *shapes, uint64_t offset)
{
    size_t next = search_count_up_to(shapes->runs, shapes->count, offset, offset);
    return next ? shapes->runs[next - 1].shape
                : (struct frame_shape){.return_register = NO_REGISTER};
}

/* The return address is at sp + `slot`; the caller's rbp at sp + `bp_slot`, or in rbp if negative.
 */
static struct frame_shape shape_from_slots(int64_t slot, int64_t bp_slot)
{
    struct frame_shape shape = at_entry;
    set_sp(&shape, true, slot);
    shape.known = shape.return_by_sp;
    shape.bp_saved = shape.known && bp_slot >= 0;
    shape.saved_bp_offset = shape.bp_saved ? (int32_t)(bp_slot - slot) : 0;
    return shape;
}

struct frame_shape frame_shape_ahead(const uint8_t *bytes, size_t size, unsigned word_size)
{
    int64_t moved = 0;
    int64_t bp_slot = -1;
    size_t offset = 0;
    struct instruction next;
    for (size_t count = 0; count < AHEAD_INSTRUCTIONS && offset < size &&
                           instruction_decode(bytes + offset, size - offset, word_size, &next);
         count++) {
        if (next.flow == FLOW_RETURN)
            return shape_from_slots(moved, bp_slot);
        if (next.effect == EFFECT_BP_FROM_SP && next.amount == 0 && moved <= 0)
            return shape_from_slots(moved + word_size, -1);
        if (next.effect == EFFECT_POP && next.operand == X86_BP)
            bp_slot = moved;
        if (next.effect == EFFECT_PUSH || next.effect == EFFECT_POP)
            moved += next.effect == EFFECT_POP ? word_size : -(int64_t)word_size;
        else if (next.effect == EFFECT_ADD_SP)
            moved += next.amount;
        else if (next.effect != EFFECT_NONE || next.flow == FLOW_CALL || next.flow == FLOW_STOP)
            break;
        offset += next.length + (next.flow == FLOW_JUMP ? (size_t)(int64_t)next.amount : 0);
    }
    return (struct frame_shape){.return_register = NO_REGISTER};
}

#include "runtime/jsc/step.h"

#include <string.h>

#include "base/file.h"
#include "runtime/jsc/label.h"
#include "runtime/stand_in.h"
#include "unwind/problems.h"
#include "unwind/site_cache.h"

#define WORD 8
#define CODE_BLOCK_SLOT 16
#define RETURN_OPCODE 0xc3

/* push rbp; mov rbp, rsp */
static const uint8_t prologue[] = {0x55, 0x48, 0x89, 0xe5};

static const struct problem problem_tail_call = {
    PROBLEM_TRUNCATED,
    "JavaScriptCore was rebuilding a frame, for a tail call or for missing arguments",
    "None is needed unless this is a large share.",
};

static const struct problem problem_unknown_function = {
    PROBLEM_ESTIMATED,
    "a function had jumped to a stub of JavaScriptCore's, and nothing says which function; "
    "(JavaScript function) stands for it",
    "None is needed unless this is a large share.",
};

void jsc_stepper_init(struct jsc_stepper *stepper, const struct image *image)
{
    *stepper = (struct jsc_stepper){
        .image = image,
        .interpreted = stand_in_new("(interpreted JavaScript)", "javascript", TIER_INTERPRETER),
        .unknown_function = stand_in_new("(JavaScript function)", "jsc", TIER_RUNTIME),
        .glue = stand_in_new("(call between C++ and JavaScript)", "jsc", TIER_RUNTIME),
    };
}

void jsc_stepper_free(struct jsc_stepper *stepper)
{
    code_release(stepper->interpreted);
    code_release(stepper->unknown_function);
    code_release(stepper->glue);
}

static enum step leave_unlinked(struct walk *walk, int32_t offset)
{
    struct frame_shape shape = {.known = true,
                                .return_by_sp = true,
                                .return_register = X86_REGISTER_COUNT,
                                .sp_offset = offset};
    return walk_leave_by_shape(walk, &shape) == STEP_DONE ? STEP_DONE
                                                          : walk_fail(walk, &problem_no_rule);
}

/* How far above sp the return address is in a prologue or at a return; elsewhere negative. */
static int32_t edge_offset(struct walk *walk)
{
    uint8_t bytes[1 + sizeof prologue] = {0};
    uint64_t pc = walk->registers.value[X86_PC];
    if (!walk->interrupted)
        return -1;
    process_read_code(walk->process, pc, bytes + 1, sizeof prologue);
    if (bytes[1] == RETURN_OPCODE || memcmp(bytes + 1, prologue, sizeof prologue) == 0)
        return 0;
    process_read_code(walk->process, pc - 1, bytes, 1);
    return memcmp(bytes, prologue, sizeof prologue) == 0 ? WORD : -1;
}

static enum step leave_linked(struct walk *walk)
{
    if (walk_leave_by_frame_pointer(walk) != STEP_DONE)
        return STEP_FAILED;
    return walk_is_return_address(walk, walk->registers.value[X86_PC])
               ? STEP_DONE
               : walk_fail(walk, &problem_bad_return);
}

/* A tail call gives rbp back some instructions before it jumps, and rbp would then skip a frame. */
static enum step leave_function(struct walk *walk, const struct place *place)
{
    int32_t offset = edge_offset(walk);
    if (offset >= 0)
        return leave_unlinked(walk, offset);
    if (!walk->interrupted)
        return leave_linked(walk);
    struct frame_shape shape = walk_frame_shape(walk, place);
    bool was_reached = shape.known || shape.bp_saved || shape.bp_lost;
    if (shape.return_by_bp || !was_reached)
        return leave_linked(walk);
    return walk_leave_by_shape(walk, &shape) == STEP_DONE ? STEP_DONE
                                                          : walk_fail(walk, &problem_tail_call);
}

static enum step leave_piece(struct jsc_stepper *stepper, struct walk *walk,
                             const struct place *place)
{
    stand_in_add(walk, stepper->unknown_function, place->address);
    walk->doubt = &problem_unknown_function;
    return edge_offset(walk) == 0 ? leave_unlinked(walk, 0) : leave_linked(walk);
}

/*
 * Inline caches are called by some tiers and jumped to by others. No old return address can mislead
 * here: a function keeps sp a multiple of 16, and return addresses lie between those.
 */
static enum step leave_stub(struct jsc_stepper *stepper, struct walk *walk,
                            const struct place *place)
{
    struct frame_shape shape = walk_frame_shape(walk, place);
    if (walk_leave_by_shape(walk, &shape) == STEP_DONE)
        return STEP_DONE;
    return leave_piece(stepper, walk, place);
}

/* It is written in assembly, and is all of the library that has no unwind rows. */
static bool is_in_interpreter(const struct jsc_stepper *stepper, struct walk *walk,
                              const struct place *place)
{
    if (place->code || !place->mapping || place->mapping->image != stepper->image)
        return false;
    uint64_t pc = walk->registers.value[X86_PC] - place->mapping->bias;
    return !site_cache_find(walk->sites, stepper->image, pc, walk->interrupted).row;
}

/* The same code has the frames between the two languages. They have a C++ caller or no code block.
 */
static enum step step_interpreter(struct jsc_stepper *stepper, struct walk *walk,
                                  const struct place *place)
{
    int32_t offset = edge_offset(walk);
    uint64_t code_block = 1;
    if (!walk->interrupted && registers_has(&walk->registers, X86_BP))
        walk_read(walk, walk->registers.value[X86_BP] + CODE_BLOCK_SLOT, &code_block);
    enum step step = offset >= 0 ? leave_unlinked(walk, offset) : leave_linked(walk);
    struct place caller = process_locate(walk->process, walk->registers.value[X86_PC] - 1);
    bool is_entry = step == STEP_DONE && caller.mapping && caller.mapping->image->binary &&
                    !is_in_interpreter(stepper, walk, &caller);
    stand_in_add(walk, is_entry || !code_block ? stepper->glue : stepper->interpreted,
                 place->address);
    return step;
}

enum step jsc_step(struct jsc_stepper *stepper, struct walk *walk, const struct place *place)
{
    enum jsc_kind kind = jsc_kind_of(place->code);
    if (kind == JSC_FOREIGN)
        return is_in_interpreter(stepper, walk, place) ? step_interpreter(stepper, walk, place)
                                                       : STEP_DECLINED;
    walk_add(walk, place);
    if (kind == JSC_FUNCTION)
        return leave_function(walk, place);
    return kind == JSC_STUB ? leave_stub(stepper, walk, place) : leave_piece(stepper, walk, place);
}

#include "runtime/jsc/step.h"

#include <string.h>

#include "runtime/jsc/label.h"
#include "runtime/stand_in.h"
#include "unwind/instruction.h"
#include "unwind/problems.h"
#include "unwind/site_cache.h"

#define WORD 8
#define CODE_BLOCK_SLOT 16
#define STACK_ALIGNMENT 16
#define CODE_ALIGNMENT 16
#define BYTES_BEFORE 192
#define CALL_BYTES 5
#define CALL_OPCODE 0xe8
#define POP_RSI 0x5e
#define PUSH_RSI 0x56

static const struct problem problem_rebuilding = {
    PROBLEM_TRUNCATED,
    "JavaScriptCore was rebuilding a frame, for a tail call or for missing arguments",
    "None is needed unless this is a large share.",
};

static const struct problem problem_unknown_function = {
    PROBLEM_UNNAMED,
    "a function had jumped to a stub of JavaScriptCore's, and nothing says which function",
    "None is needed unless this is a large share.",
};

static const struct problem problem_unread = {
    PROBLEM_UNNAMED,
    "a function in JavaScriptCore's interpreter could not be read from its memory",
    "None is needed for a few samples, or for those of the program's end. Only WebKitGTK 2.50 can "
    "be read; with JSC_useLLInt=0 any compiles each function at once, which changes what is "
    "measured.",
};

void jsc_stepper_init(struct jsc_stepper *stepper, const struct image *image)
{
    *stepper = (struct jsc_stepper){
        .image = image,
        .interpreted = stand_in_new_unknown("[unknown: interpreted JavaScript]", "javascript",
                                            TIER_INTERPRETER),
        .unknown_function =
            stand_in_new_unknown("[unknown: JavaScript function]", "jsc", TIER_RUNTIME),
        .glue = stand_in_new("(call between C++ and JavaScript)", "jsc", TIER_RUNTIME),
    };
}

void jsc_stepper_free(struct jsc_stepper *stepper)
{
    jsc_interpreted_free(&stepper->functions);
    code_release(stepper->interpreted);
    code_release(stepper->unknown_function);
    code_release(stepper->glue);
}

/* A function keeps sp a multiple of 16, so a return address at sp means that it has no frame. */
static bool leave_unlinked(struct walk *walk, int32_t offset)
{
    struct frame_shape shape = {.known = true,
                                .return_by_sp = true,
                                .return_register = X86_REGISTER_COUNT,
                                .sp_offset = offset};
    return walk->interrupted &&
           (walk->registers.value[X86_SP] + offset) % STACK_ALIGNMENT == WORD &&
           walk_leave_by_shape(walk, &shape) == STEP_DONE;
}

/*
 * When optimised code gives up within a call that it had inlined, it makes frames for both. One
 * that is to go on in the interpreter gets the first byte of a thunk as its return address.
 */
static bool is_at_planted_return(const struct walk *walk)
{
    uint64_t pc = walk->registers.value[X86_PC];
    if (walk->interrupted || pc % CODE_ALIGNMENT)
        return false;
    struct place place = process_locate(walk->process, pc);
    return jsc_kind_of(place.code) == JSC_RETURN_POINT && place.offset == 0;
}

static enum step leave_linked(struct walk *walk)
{
    if (walk_leave_by_frame_pointer(walk) != STEP_DONE)
        return STEP_FAILED;
    return is_at_planted_return(walk) || walk_is_return_address(walk, walk->registers.value[X86_PC])
               ? STEP_DONE
               : walk_fail(walk, &problem_bad_return);
}

/* The code around an interrupted instruction. What cannot be read is zero. */
struct surroundings {
    uint8_t bytes[BYTES_BEFORE + LONGEST_CALL_BYTES];
};

static struct surroundings read_surroundings(struct walk *walk, const struct place *place)
{
    struct surroundings code = {0};
    size_t before = place->code ? MIN(place->offset, BYTES_BEFORE) : BYTES_BEFORE;
    process_read_code(walk->process, place->address - before, code.bytes + BYTES_BEFORE - before,
                      before + LONGEST_CALL_BYTES);
    return code;
}

/* A tail call gives rbp back some instructions before it jumps, and rbp would then skip a frame. */
static bool is_in_tail_call(const struct surroundings *code)
{
    static const uint8_t give_back[] = {0x48, 0x8b, 0x6d, 0x00}; /* mov rbp, [rbp] */
    size_t at = BYTES_BEFORE - sizeof give_back;
    while (at && memcmp(code->bytes + at, give_back, sizeof give_back) != 0)
        at--;
    struct instruction next;
    while (at && at < BYTES_BEFORE &&
           instruction_decode(code->bytes + at, sizeof code->bytes - at, WORD, &next) &&
           (next.flow == FLOW_ON || next.flow == FLOW_BRANCH))
        at += next.length;
    return at == BYTES_BEFORE;
}

/* `pop rsi; call arityFixup; push rsi`, with the return address in between in rsi. */
static bool is_in_arity_fixup(const struct surroundings *code)
{
    const uint8_t *pc = code->bytes + BYTES_BEFORE;
    const uint8_t *call = pc[0] == PUSH_RSI ? pc - CALL_BYTES : pc;
    return call[-1] == POP_RSI && call[0] == CALL_OPCODE && call[CALL_BYTES] == PUSH_RSI;
}

/* For code to which no direct path leads from the first byte, such as the check of arguments. */
static enum step leave_anywhere(struct walk *walk, const struct place *place)
{
    static const uint8_t prologue[] = {0x55, 0x48, 0x89, 0xe5}; /* push rbp; mov rbp, rsp */
    if (!walk->interrupted)
        return leave_linked(walk);
    struct surroundings code = read_surroundings(walk, place);
    if (is_in_tail_call(&code) || is_in_arity_fixup(&code))
        return walk_fail(walk, &problem_rebuilding);
    bool has_pushed = memcmp(code.bytes + BYTES_BEFORE - 1, prologue, sizeof prologue) == 0;
    return leave_unlinked(walk, has_pushed ? WORD : 0) ? STEP_DONE : leave_linked(walk);
}

static enum step leave_function(struct walk *walk, const struct place *place)
{
    if (!walk->interrupted)
        return leave_linked(walk);
    struct frame_shape shape = walk_frame_shape(walk, place);
    if (!shape.known && !shape.bp_saved && !shape.bp_lost)
        return leave_anywhere(walk, place);
    if (shape.return_by_bp)
        return leave_linked(walk);
    return walk_leave_by_shape(walk, &shape) == STEP_DONE || leave_unlinked(walk, 0)
               ? STEP_DONE
               : walk_fail(walk, &problem_rebuilding);
}

static enum step leave_piece(struct jsc_stepper *stepper, struct walk *walk,
                             const struct place *place)
{
    stand_in_add_for(walk, stepper->unknown_function, place->address, &problem_unknown_function);
    return leave_anywhere(walk, place);
}

/*
 * Inline caches are called by some tiers and jumped to by others. No old return address can mislead
 * here: after a jump, sp is a multiple of 16, and return addresses lie between those.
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
    uint64_t slot = walk->registers.value[X86_BP] + CODE_BLOCK_SLOT;
    enum step step = leave_anywhere(walk, place);
    uint64_t code_block;
    uint64_t callee;
    bool has_slots = step == STEP_DONE && walk->registers.value[X86_SP] == slot &&
                     walk_read(walk, slot, &code_block) && walk_read(walk, slot + WORD, &callee);
    struct place caller = process_locate(walk->process, walk->registers.value[X86_PC] - 1);
    bool is_entry = step == STEP_DONE && caller.mapping && caller.mapping->image->binary &&
                    !is_in_interpreter(stepper, walk, &caller);
    if (is_entry || (has_slots && !code_block)) {
        stand_in_add(walk, stepper->glue, place->address);
        return step;
    }
    struct code *function =
        has_slots
            ? jsc_interpreted_find(&stepper->functions, &walk->process->memory, code_block, callee)
            : NULL;
    if (function)
        walk_add(walk, &(struct place){.address = function->address, .code = function});
    else
        stand_in_add_for(walk, stepper->interpreted, place->address, &problem_unread);
    return step;
}

enum step jsc_step(struct jsc_stepper *stepper, struct walk *walk, const struct place *place)
{
    if (is_at_planted_return(walk))
        return step_interpreter(stepper, walk, place);
    enum jsc_kind kind = jsc_kind_of(place->code);
    if (kind == JSC_FOREIGN)
        return is_in_interpreter(stepper, walk, place) ? step_interpreter(stepper, walk, place)
                                                       : STEP_DECLINED;
    walk_add(walk, place);
    if (kind == JSC_ARITY_FIXUP)
        return walk_fail(walk, &problem_rebuilding);
    if (kind == JSC_FUNCTION)
        return leave_function(walk, place);
    return kind == JSC_STUB ? leave_stub(stepper, walk, place) : leave_piece(stepper, walk, place);
}

#include "runtime/erlang/step.h"

#include <string.h>

#include "base/file.h"
#include "runtime/erlang/frame_size.h"
#include "runtime/erlang/label.h"
#include "runtime/stand_in.h"
#include "unwind/problems.h"
#include "unwind/stack_reader.h"

#define WORD 8
#define TAG_MASK 3
#define SLOT_LIMIT 1040 /* a function has at most 1024 of its own */
/* rbx points at the VM's registers, which lie just above the top of the scheduler's stack. */
#define REGISTERS_DISTANCE (4 * KIB)
#define BIF_CALL_HEAD_BYTES 32

static const struct problem problem_lost_callers = {
    PROBLEM_TRUNCATED,
    "in a BIF, a NIF or the collector, a sample copies the scheduler's stack and not the Erlang "
    "process's, so the Erlang callers are not captured",
    "Record with --sampler suspend, which copies both. There, this happens only for a scheduler's "
    "first few samples.",
};

static const struct problem problem_unsized = {
    PROBLEM_ESTIMATED,
    "the size of an Erlang function's frame is unknown, so its caller may be one of an earlier "
    "call",
    "None is needed unless this is a large share.",
};

static const struct problem problem_no_caller = {
    PROBLEM_TRUNCATED,
    "an Erlang process's stack held no return address into a known module",
    "None is needed for a few samples from while code is loaded, or from the program's end.",
};

void erlang_stepper_init(struct erlang_stepper *stepper)
{
    *stepper = (struct erlang_stepper){
        .process_root = stand_in_new("(Erlang process)", "erts", TIER_RUNTIME),
    };
    erlang_process_stacks_init(&stepper->process_stacks);
}

void erlang_stepper_free(struct erlang_stepper *stepper)
{
    erlang_schedulers_free(&stepper->schedulers);
    erlang_process_stacks_free(&stepper->process_stacks);
    map_free(&stepper->frames);
    code_release(stepper->process_root);
}

static enum erlang_kind kind_of_callee(const struct walk *walk)
{
    return walk->frames.count ? erlang_kind_of(vector_last(&walk->frames).code) : ERLANG_FOREIGN;
}

static bool is_on_scheduler_stack(const struct walk *walk)
{
    const struct registers *registers = &walk->registers;
    if (!walk->interrupted)
        return kind_of_callee(walk) == ERLANG_FOREIGN;
    return registers_has(registers, X86_BX) &&
           registers->value[X86_BX] - registers->value[X86_SP] < REGISTERS_DISTANCE;
}

/* The stub that calls a BIF first notes where it was called from: `mov [rbx + OFFSET], rdx`. */
static void add_caller_of_bif(struct walk *walk, struct code *stub)
{
    static const uint8_t store[] = {0x48, 0x89, 0x53};
    if (!registers_has(&walk->registers, X86_BX) || stub->size <= BIF_CALL_HEAD_BYTES ||
        !process_fetch_code(walk->process, stub, stub->address))
        return;
    const uint8_t *found = memmem(stub->bytes, BIF_CALL_HEAD_BYTES, store, sizeof store);
    if (!found)
        return;
    uint64_t slot = walk->registers.value[X86_BX] + (int8_t)found[sizeof store];
    uint64_t address;
    if (slot - walk->registers.value[X86_SP] >= REGISTERS_DISTANCE ||
        !walk_read(walk, slot, &address))
        return;
    struct place caller = process_locate(walk->process, address);
    if (erlang_kind_of(caller.code) == ERLANG_FUNCTION)
        walk_add(walk, &caller);
}

static enum step leave_scheduler_stack(struct erlang_stepper *stepper, struct walk *walk,
                                       const struct place *place)
{
    enum erlang_kind kind = erlang_kind_of(place->code);
    if (kind == ERLANG_BIF_CALL)
        add_caller_of_bif(walk, place->code);
    if (kind != ERLANG_SCHEDULER && kind != ERLANG_PROCESS_END)
        return walk_fail(walk, &problem_lost_callers);
    return erlang_schedulers_leave(&stepper->schedulers, walk);
}

static bool is_continuation(const struct walk *walk, uint64_t word)
{
    return !(word & TAG_MASK) && erlang_kind_of(process_locate(walk->process, word).code);
}

/* Calls to stubs that cannot collect garbage need not be aligned. */
static bool is_return_from_stub(struct walk *walk, uint64_t word)
{
    enum erlang_kind kind = erlang_kind_of(process_locate(walk->process, word).code);
    return kind == ERLANG_PROCESS_END || (kind && walk_is_return_address(walk, word));
}

static enum step return_through(struct walk *walk, uint64_t slot, uint64_t pc, bool keeps_bp)
{
    uint64_t bp = walk->registers.value[X86_BP];
    keeps_bp &= registers_has(&walk->registers, X86_BP) && bp > slot;
    stack_reader_anchor(walk->stack, slot);
    return walk_enter(walk, pc, slot + WORD, keeps_bp ? &bp : NULL);
}

static enum step leave_by_tags(struct walk *walk, bool is_stub)
{
    uint64_t slot = walk->registers.value[X86_SP];
    uint64_t word;
    for (size_t count = 0; count < SLOT_LIMIT && walk_read(walk, slot, &word); count++) {
        if (is_stub ? is_return_from_stub(walk, word) : is_continuation(walk, word))
            return return_through(walk, slot, word, is_stub);
        /* Passing over code that we do not know would hide a caller. */
        const struct mapping *mapping =
            word & TAG_MASK ? NULL : process_locate(walk->process, word).mapping;
        if (mapping && !mapping->image->binary && !is_stub)
            break;
        slot += WORD;
    }
    /* Beyond the copy, the collector may have moved the stack since the sample. */
    return walk_fail(walk, walk->stack->state == STACK_LIVE ? &problem_stack_changed
                                                            : &problem_no_caller);
}

static struct erlang_frame frame_here(struct erlang_stepper *stepper, struct walk *walk,
                                      struct code *code, bool is_switched)
{
    uint64_t pc = walk->registers.value[X86_PC];
    uint64_t packed = map_get(&stepper->frames, pc);
    if (packed)
        return (struct erlang_frame){(enum erlang_frame_base)((packed >> 32) - 1),
                                     (uint32_t)packed};
    struct erlang_frame frame = {0};
    if (process_fetch_code(walk->process, code, code->address))
        frame = erlang_frame_at(walk->process, code, pc - code->address, is_switched);
    map_put(&stepper->frames, pc, map_pair(frame.base + 1, frame.offset));
    return frame;
}

static enum step leave_by_size(struct erlang_stepper *stepper, struct walk *walk, struct code *code,
                               bool is_switched)
{
    struct erlang_frame frame = frame_here(stepper, walk, code, is_switched);
    unsigned base = frame.base == ERLANG_FRAME_BY_BP ? X86_BP : X86_SP;
    uint64_t slot = walk->registers.value[base] + frame.offset;
    uint64_t pc;
    if (frame.base != ERLANG_FRAME_UNKNOWN && registers_has(&walk->registers, base) &&
        slot - walk->registers.value[X86_SP] < (uint64_t)SLOT_LIMIT * WORD &&
        walk_read(walk, slot, &pc) && is_continuation(walk, pc))
        return return_through(walk, slot, pc, false);
    walk->doubt = &problem_unsized;
    return leave_by_tags(walk, false);
}

/* The jump at the end of a prologue is the function's first instruction. */
static struct place function_of_prologue(const struct walk *walk, const struct place *place)
{
    struct place next = process_locate(walk->process, place->code->address + place->code->size);
    return erlang_kind_of(next.code) == ERLANG_FUNCTION ? next : *place;
}

enum step erlang_step(struct erlang_stepper *stepper, struct walk *walk, const struct place *place)
{
    enum erlang_kind kind = erlang_kind_of(place->code);
    if (kind == ERLANG_FOREIGN)
        return STEP_DECLINED;
    bool has_process = kind != ERLANG_PROCESS_END && kind != ERLANG_SCHEDULER;
    bool is_switched = is_on_scheduler_stack(walk);
    if (is_switched && !(has_process && stepper->has_captures &&
                         erlang_process_stacks_enter(&stepper->process_stacks, walk))) {
        walk_add(walk, place);
        return leave_scheduler_stack(stepper, walk, place);
    }
    if (!has_process) {
        /* Between two processes, the loop is on the stack of one, and has not been called. */
        if (walk->interrupted)
            walk_add(walk, place);
        stand_in_add(walk, stepper->process_root, place->address);
        return STEP_ROOT;
    }
    /* All of a frame's slots hold terms by the time that it calls a function. */
    bool is_clean = !walk->interrupted && kind_of_callee(walk) == ERLANG_FUNCTION;
    struct place shown = kind == ERLANG_PROLOGUE ? function_of_prologue(walk, place) : *place;
    walk_add(walk, &shown);
    if (kind == ERLANG_FUNCTION && !is_clean)
        return leave_by_size(stepper, walk, place->code, is_switched);
    return leave_by_tags(walk, kind != ERLANG_FUNCTION);
}

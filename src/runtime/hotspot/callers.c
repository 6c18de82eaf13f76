#include "runtime/hotspot/callers.h"

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/interpreter.h"
#include "runtime/hotspot/scopes.h"
#include "unwind/instruction.h"
#include "unwind/stack_reader.h"

#define FRAME_LIMIT (UINT64_C(1) << 24)
#define FRAME_ALIGNMENT 16
#define DIRECT_CALL_BYTES 5

const struct problem problem_between_frames = {
    PROBLEM_TRUNCATED,
    "the JVM was between two frames: in a stub, throwing an exception or deoptimising",
    "None is needed while this is rare.",
};

const struct problem problem_virtual_thread = {
    PROBLEM_TRUNCATED,
    "a virtual thread had yielded, and its outer frames were in the Java heap",
    "None yet. The frames that are shown are right.",
};

static bool read_frame_word(struct walk *walk, uint64_t slot, uint64_t *word)
{
    return slot - walk->registers.value[X86_SP] < FRAME_LIMIT && walk_read(walk, slot, word);
}

struct caller caller_at_slot(struct walk *walk, uint64_t slot)
{
    struct caller caller = {.sp = slot + WORD,
                            .bp = walk->registers.value[X86_BP],
                            .has_bp = registers_has(&walk->registers, X86_BP),
                            .slot = slot};
    if (!read_frame_word(walk, slot, &caller.pc))
        caller.pc = 0;
    return caller;
}

struct caller caller_of_frame(struct walk *walk, uint64_t slot)
{
    struct caller caller = caller_at_slot(walk, slot);
    caller.has_bp = read_frame_word(walk, slot - WORD, &caller.bp);
    return caller;
}

struct caller caller_by_shape(struct walk *walk, const struct frame_shape *shape)
{
    const struct registers *registers = &walk->registers;
    uint64_t sp = registers->value[X86_SP];
    bool has_bp = registers_has(registers, X86_BP);
    struct caller caller = {.sp = sp, .bp = registers->value[X86_BP], .has_bp = has_bp};
    if (!shape->known)
        return caller;
    if (walk->interrupted && registers_has(registers, shape->return_register))
        caller.pc = registers->value[shape->return_register];
    else if (shape->return_by_bp && has_bp)
        caller = caller_at_slot(walk, registers->value[X86_BP] + shape->bp_offset);
    else if (shape->return_by_sp)
        caller = caller_at_slot(walk, sp + shape->sp_offset);
    if (shape->bp_saved)
        caller.has_bp =
            caller.slot && read_frame_word(walk, caller.slot + shape->saved_bp_offset, &caller.bp);
    caller.has_bp &= !shape->bp_lost;
    return caller;
}

static bool follows_call(struct jvm *jvm, uint64_t pc)
{
    uint8_t before[LONGEST_CALL_BYTES];
    return remote_read(&jvm->remote, pc - sizeof before, before, sizeof before) &&
           instruction_ends_in_call(before, sizeof before, WORD);
}

/* C1's and C2's handlers push their own address. JVMCI's are a call, which pushes its end. */
static bool is_deopt_handler(const struct jvm *jvm, const struct blob *blob, uint64_t pc)
{
    bool may_call = jvm->has_jvmci && blob->code->tier == TIER_OPTIMISED;
    for (size_t i = 0; i < COUNT_OF(blob->header.deopt_handlers); i++) {
        uint64_t past = pc - blob->header.deopt_handlers[i];
        if (!past || (may_call && past == DIRECT_CALL_BYTES))
            return true;
    }
    return false;
}

/* `blob` is NULL unless the caller is a compiled method. */
static bool is_sound(struct jvm *jvm, struct walk *walk, uint64_t pc, enum callee callee,
                     struct blob **compiled)
{
    *compiled = NULL;
    if (interpreter_holds(jvm, pc))
        return true;
    if (!code_cache_heap(jvm->code_cache, pc))
        return callee == CALLEE_STUB && walk_is_return_address(walk, pc);
    struct blob *blob = code_cache_find(jvm, pc - 1, walk->time);
    if (!blob)
        return false;
    switch (blob->kind) {
    case BLOB_COMPILED:
        *compiled = blob;
        return is_deopt_handler(jvm, blob, pc) ||
               blob_has_return_at(jvm, blob, pc - blob->header.code_start) ||
               (callee == CALLEE_STUB && follows_call(jvm, pc));
    case BLOB_INTERPRETER:
    case BLOB_CONTINUATIONS:
        return true;
    case BLOB_ROUTINES:
        return pc == jvm_read(jvm, 0, jvm->layout.call_stub_return) ||
               (callee == CALLEE_STUB && follows_call(jvm, pc));
    case BLOB_NATIVE_WRAPPER:
    case BLOB_STUB:
        return follows_call(jvm, pc);
    default:
        return callee == CALLEE_STUB && follows_call(jvm, pc);
    }
}

bool caller_enter(struct jvm *jvm, struct walk *walk, struct caller caller, enum callee callee)
{
    struct blob *compiled;
    if (!caller.pc || caller.sp - walk->registers.value[X86_SP] >= FRAME_LIMIT ||
        !is_sound(jvm, walk, caller.pc, callee, &compiled))
        return false;
    if (compiled && callee == CALLEE_UNSURE) {
        struct blob *next;
        uint64_t pc = caller_at_slot(walk, caller.sp + compiled->header.frame_size - WORD).pc;
        if (!is_sound(jvm, walk, pc, CALLEE_METHOD, &next))
            return false;
    }
    /* A deoptimised frame returns to a handler, and keeps where it really stood. */
    if (compiled && is_deopt_handler(jvm, compiled, caller.pc) &&
        (!read_frame_word(walk, caller.sp + compiled->header.original_pc_offset, &caller.pc) ||
         caller.pc - compiled->header.code_start - 1 >= compiled->code->size))
        return false;
    if (caller.slot)
        stack_reader_anchor(walk->stack, caller.slot);
    walk_enter(walk, caller.pc, caller.sp, caller.has_bp ? &caller.bp : NULL);
    return true;
}

bool caller_enter_by_size(struct jvm *jvm, struct walk *walk, const struct blob *blob,
                          int64_t pushed, enum callee callee)
{
    uint64_t slot = walk->registers.value[X86_SP] + pushed + blob->header.frame_size - WORD;
    return blob->header.frame_size && caller_enter(jvm, walk, caller_of_frame(walk, slot), callee);
}

bool caller_enter_frameless(struct jvm *jvm, struct walk *walk)
{
    /* Compiled frames are aligned. On top of a whole one may lie any stale return address. */
    uint64_t sp = walk->registers.value[X86_SP];
    return walk->interrupted && (sp + WORD) % FRAME_ALIGNMENT == 0 &&
           caller_enter(jvm, walk, caller_at_slot(walk, sp), CALLEE_METHOD);
}

#include "runtime/hotspot/compiled.h"

#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/turnover.h"
#include "unwind/instruction.h"

#define AHEAD_INSTRUCTIONS 64
#define LONGEST_INSTRUCTION 15

static const struct problem problem_sparse_scopes = {
    PROBLEM_ESTIMATED,
    "this JVM records what it inlined only at calls and safepoints, so time between them may go to "
    "the wrong inlined method or line",
    "Start it with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints, or launch it with "
    "`jitsight record -- COMMAND`.",
};

static const struct problem problem_unreadable_scopes = {
    PROBLEM_ESTIMATED,
    "a compiled method's records were gone before we read them, so what it inlined is missing",
    "None is needed for the last samples of a JVM.",
};

static bool decode_at(struct jvm *jvm, const struct blob *blob, uint64_t offset,
                      struct instruction *instruction)
{
    const struct code *code = blob->code;
    if (offset >= code->size)
        return false;
    if (code->bytes)
        return instruction_decode(code->bytes + offset, code->size - offset, WORD, instruction);
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t size = MIN(sizeof bytes, code->size - offset);
    return remote_read(&jvm->remote, code->address + offset, bytes, size) &&
           instruction_decode(bytes, size, WORD, instruction);
}

/* What one path from an instruction does to the stack pointer, up to the next recorded call. */
struct path_ahead {
    int64_t moved;
    int64_t highest; /* of `moved`, so what is pushed at present */
    int64_t bp_slot; /* where it last popped rbp from, or -1 */
    bool leaves;     /* by a return, or by a jump out of the method */
    bool returns;
};

static struct path_ahead look_ahead(struct jvm *jvm, struct blob *blob, uint64_t offset)
{
    struct path_ahead path = {.bp_slot = -1};
    struct instruction next;
    for (size_t count = 0; count < AHEAD_INSTRUCTIONS && decode_at(jvm, blob, offset, &next);
         count++) {
        offset += next.length;
        if (next.effect == EFFECT_POP && next.operand == X86_BP)
            path.bp_slot = path.moved;
        if (next.effect == EFFECT_PUSH || next.effect == EFFECT_POP)
            path.moved += next.effect == EFFECT_POP ? (int64_t)WORD : -(int64_t)WORD;
        else if (next.effect == EFFECT_ADD_SP)
            path.moved += next.amount;
        else if (next.effect == EFFECT_CHANGE_SP || next.effect == EFFECT_SP_FROM_BP ||
                 next.effect == EFFECT_LEAVE)
            break;
        if (next.flow == FLOW_JUMP)
            offset += (int64_t)next.amount;
        path.returns = next.flow == FLOW_RETURN;
        path.leaves = path.returns || next.flow == FLOW_STOP || offset >= blob->code->size;
        /* An epilogue that the limit cuts short has not pushed anything. */
        if (path.moved - path.highest != blob->header.frame_size - 2 * (int64_t)WORD &&
            path.bp_slot < 0)
            path.highest = MAX(path.highest, path.moved);
        if (path.leaves || (next.flow == FLOW_CALL && blob_has_return_at(jvm, blob, offset)))
            break;
    }
    return path;
}

static bool leave_whole_frame(struct jvm *jvm, struct walk *walk, const struct blob *blob,
                              int64_t pushed)
{
    uint64_t slot = walk->registers.value[X86_SP] + pushed + blob->header.frame_size - WORD;
    return blob->header.frame_size &&
           caller_enter(jvm, walk, caller_of_frame(walk, slot), CALLEE_METHOD);
}

static bool leave_frameless(struct jvm *jvm, struct walk *walk)
{
    return walk->interrupted &&
           caller_enter(jvm, walk, caller_at_slot(walk, walk->registers.value[X86_SP]),
                        CALLEE_METHOD);
}

/* Between recorded calls the frame may be torn down already, or have registers pushed on it. */
static bool leave_body(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t offset)
{
    uint64_t sp = walk->registers.value[X86_SP];
    struct path_ahead path = look_ahead(jvm, blob, offset);
    if (path.returns ||
        (path.leaves && path.bp_slot >= 0 && path.bp_slot == path.moved - (int64_t)WORD)) {
        struct caller caller = path.bp_slot >= 0 ? caller_of_frame(walk, sp + path.moved)
                                                 : caller_at_slot(walk, sp + path.moved);
        return caller_enter(jvm, walk, caller, CALLEE_METHOD);
    }
    /* A poll after the epilogue, and a rethrow, jump out with no frame; a handler with all of it.
     */
    if (path.leaves && path.moved == 0 && leave_frameless(jvm, walk))
        return true;
    return leave_whole_frame(jvm, walk, blob, path.highest);
}

/* Only the prologue is analysed: whole methods would cost more than all else that we do. */
static bool leave_prologue(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t offset)
{
    struct code *code = blob->code;
    uint64_t entry = blob->header.entry - code->address;
    if (offset <= entry)
        return leave_frameless(jvm, walk);
    if (!code->shapes && process_fetch_code(walk->process, code, code->address)) {
        uint64_t end = blob->kind == BLOB_COMPILED
                           ? MIN((uint64_t)blob->header.frame_complete, code->size)
                           : code->size;
        code->shapes = frame_shapes_analyse(code->bytes + entry, end - entry, WORD);
    }
    if (!code->shapes)
        return false;
    struct frame_shape shape = frame_shapes_at(code->shapes, offset - entry);
    return caller_enter(jvm, walk, caller_by_shape(walk, &shape), CALLEE_METHOD);
}

static bool leave(struct jvm *jvm, struct walk *walk, struct blob *blob, uint32_t offset,
                  bool at_recorded_call)
{
    if (at_recorded_call)
        return leave_whole_frame(jvm, walk, blob, 0);
    if (blob->kind == BLOB_NATIVE_WRAPPER)
        return leave_prologue(jvm, walk, blob, offset) ||
               (blob->header.frame_size ? leave_whole_frame(jvm, walk, blob, 0)
                                        : leave_frameless(jvm, walk));
    if (offset < blob->header.frame_complete && leave_prologue(jvm, walk, blob, offset))
        return true;
    return leave_body(jvm, walk, blob, walk->registers.value[X86_PC] - blob->code->address);
}

enum step compiled_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address)
{
    uint32_t offset = address - blob->code->address;
    if (turnover_doubts_code(jvm, walk->time, blob->first_seen)) {
        walk_add_unnamed(walk, address, &problem_turnover);
        return walk_fail(walk, &problem_replaced_code);
    }
    struct scope_site site = blob_scope_at(jvm, blob, offset, walk->time);
    bool at_recorded_call = !walk->interrupted && site.scope && site.span.end == offset + 1;
    struct frame frame = {.address = address, .offset = offset, .code = blob->code};
    if (site.is_unreadable)
        frame.problem = &problem_unreadable_scopes;
    else if (site.scope && !at_recorded_call && !jvm->has_dense_scopes)
        frame.problem = &problem_sparse_scopes;
    vector_push(&walk->frames, frame);
    return leave(jvm, walk, blob, offset, at_recorded_call)
               ? STEP_DONE
               : walk_fail(walk, &problem_between_frames);
}

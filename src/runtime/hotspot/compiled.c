#include "runtime/hotspot/compiled.h"

#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/path_ahead.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/turnover.h"

/* Enough to see through an epilogue or a barrier. Only intrinsics need more. */
#define SHORT_PATH 24
/* So few samples draw nobody's eye to a method. */
#define NEGLIGIBLE_ESTIMATES 20

static const struct problem problem_sparse_scopes = {
    PROBLEM_ESTIMATED,
    "this JVM records what it inlined only at calls and safepoints, so time between them may go to "
    "the wrong inlined method or line",
    "Start it with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints, or launch it with "
    "`jitsight record -- COMMAND`.",
};

static const struct problem problem_unrecorded_call = {
    PROBLEM_ESTIMATED,
    "compiled code called a stub or the JVM without a record, so an inlined caller may be missing",
    "None: the JVM does not know either. The frames that are shown are right.",
};

static const struct problem problem_unreadable_scopes = {
    PROBLEM_ESTIMATED,
    "a compiled method's records were gone before we read them, so what it inlined is missing",
    "None is needed for the last samples of a JVM.",
};

static bool leave_body(struct jvm *jvm, struct walk *walk, struct blob *blob, size_t limit)
{
    uint64_t sp = walk->registers.value[X86_SP];
    struct path_ahead path = path_ahead_follow(jvm, walk, blob, limit);
    if (path.returns ||
        (path.leaves && path.bp_slot >= 0 && path.bp_slot == path.moved - (int64_t)WORD)) {
        struct caller caller = path.bp_slot >= 0 ? caller_of_frame(walk, sp + path.moved)
                                                 : caller_at_slot(walk, sp + path.moved);
        return caller_enter(jvm, walk, caller, CALLEE_METHOD);
    }
    /* A poll after the epilogue, and a rethrow, jump out with no frame; a handler with all of it.
     */
    if (path.leaves && path.moved == 0 && caller_enter_frameless(jvm, walk))
        return true;
    return caller_enter_by_size(jvm, walk, blob, path.pushed, CALLEE_UNSURE);
}

/* Only the prologue is analysed: whole methods would cost more than all else that we do. */
static bool leave_prologue(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t offset)
{
    struct code *code = blob->code;
    uint64_t entry = blob->header.entry - code->address;
    if (offset <= entry)
        return caller_enter_frameless(jvm, walk);
    if (!code->shapes && process_fetch_code(walk->process, code, code->address)) {
        uint64_t end = blob->kind == BLOB_COMPILED
                           ? MIN((uint64_t)blob->header.frame_complete, code->size)
                           : code->size;
        code->shapes = frame_shapes_analyse(code->bytes + entry, end - entry, WORD);
    }
    if (!code->shapes)
        return false;
    struct frame_shape shape = frame_shapes_at(code->shapes, offset - entry);
    /* A virtual thread's frames bring back an rbp from where it ran before, maybe another stack. */
    if (shape.return_by_sp && shape.sp_offset + (int64_t)WORD == blob->header.frame_size)
        shape.return_by_bp = false;
    return caller_enter(jvm, walk, caller_by_shape(walk, &shape), CALLEE_METHOD);
}

static bool leave(struct jvm *jvm, struct walk *walk, struct blob *blob, uint32_t offset,
                  bool at_recorded_call)
{
    if (at_recorded_call)
        return caller_enter_by_size(jvm, walk, blob, 0, CALLEE_METHOD);
    if (blob->kind == BLOB_NATIVE_WRAPPER)
        return leave_prologue(jvm, walk, blob, offset) ||
               (blob->header.frame_size ? caller_enter_by_size(jvm, walk, blob, 0, CALLEE_METHOD)
                                        : caller_enter_frameless(jvm, walk));
    if (offset < blob->header.frame_complete && leave_prologue(jvm, walk, blob, offset))
        return true;
    return leave_body(jvm, walk, blob, SHORT_PATH) || leave_body(jvm, walk, blob, PATH_AHEAD_LIMIT);
}

/* Nothing tells a wrong record from a right one, so no single sample can be marked. */
static void count_estimate(struct jvm *jvm)
{
    if (jvm->estimates++ == NEGLIGIBLE_ESTIMATES)
        jvm->host->note(jvm->host,
                        "the JVM's optimiser may credit an inlined method with a neighbour's time",
                        "Check a surprising one by running with "
                        "-XX:CompileCommand=dontinline,CLASS::METHOD.");
}

enum step compiled_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address)
{
    uint32_t offset = address - blob->code->address;
    if (turnover_doubts_code(jvm, walk->time, blob->first_seen))
        return turnover_end_walk(walk, address);
    /* A call to an interpreted method goes by way of a stub at the end of the caller's own code. */
    if (address >= blob->header.call_stubs && caller_enter_frameless(jvm, walk))
        return STEP_DONE;
    bool at_recorded_call = !walk->interrupted && blob_has_return_at(jvm, blob, offset + 1);
    if (!walk->interrupted && !at_recorded_call)
        blob_note_unrecorded_call(blob, offset);
    struct scope_site site = blob_scope_at(jvm, blob, offset);
    if (!code_cache_confirm(jvm, blob))
        return turnover_end_walk(walk, address);
    struct frame frame = {.address = address, .offset = offset, .code = blob->code};
    if (site.is_unreadable)
        frame.problem = &problem_unreadable_scopes;
    else if (blob->kind == BLOB_COMPILED && !walk->interrupted && !at_recorded_call)
        frame.problem = &problem_unrecorded_call;
    else if (site.scope && !at_recorded_call && !jvm->has_dense_scopes)
        frame.problem = &problem_sparse_scopes;
    if (site.scope && site.scope->caller && walk->interrupted &&
        blob->header.level == HIGHEST_LEVEL)
        count_estimate(jvm);
    vector_push(&walk->frames, frame);
    return leave(jvm, walk, blob, offset, at_recorded_call)
               ? STEP_DONE
               : walk_fail(walk, &problem_between_frames);
}

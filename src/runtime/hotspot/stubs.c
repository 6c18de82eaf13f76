#include "runtime/hotspot/stubs.h"

#include "runtime/hotspot/adapter.h"
#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/stub_names.h"

#define AHEAD_BYTES 512

static const struct problem problem_routine_by_frame_pointer = {
    PROBLEM_ESTIMATED,
    "one of the JVM's routines was left by its frame pointer, which skips a caller if it had none",
    "Use a JDK whose libjvm.so has its symbol table.",
};

static uint64_t register_value(const struct walk *walk, unsigned number)
{
    return registers_has(&walk->registers, number) ? walk->registers.value[number] : 0;
}

static bool leave_by_looking_ahead(struct jvm *jvm, struct walk *walk, const struct blob *blob)
{
    uint8_t bytes[AHEAD_BYTES];
    uint64_t pc = walk->registers.value[X86_PC];
    size_t size = MIN(sizeof bytes, blob->header.code_end - pc);
    if (!remote_read(&jvm->remote, pc, bytes, size))
        return false;
    struct frame_shape shape = frame_shape_ahead(bytes, size, WORD);
    return caller_enter(jvm, walk, caller_by_shape(walk, &shape), CALLEE_STUB);
}

/* `place` is in code that starts where the routine does, if `has_start`. */
static bool leave_routine(struct jvm *jvm, struct walk *walk, const struct blob *blob,
                          const struct place *place, bool has_start)
{
    if (!walk->interrupted && caller_enter_by_size(jvm, walk, blob, 0, CALLEE_STUB))
        return true;
    struct frame_shape shape = has_start ? walk_frame_shape(walk, place) : (struct frame_shape){0};
    if (caller_enter(jvm, walk, caller_by_shape(walk, &shape), CALLEE_STUB) ||
        leave_by_looking_ahead(jvm, walk, blob))
        return true;
    /* Routines link their frames. Stale or outer ones would pass for theirs, so this comes last. */
    uint64_t bp = register_value(walk, X86_BP);
    if (shape.known || blob->kind != BLOB_ROUTINES ||
        !caller_enter(jvm, walk, caller_of_frame(walk, bp + WORD), CALLEE_STUB))
        return false;
    walk->doubt = &problem_routine_by_frame_pointer;
    return true;
}

static bool leave(struct jvm *jvm, struct walk *walk, const struct blob *blob,
                  const struct place *place)
{
    uint64_t sp = walk->registers.value[X86_SP];
    uint64_t bp = register_value(walk, X86_BP);
    if (walk->registers.value[X86_PC] == jvm_read(jvm, 0, jvm->layout.call_stub_return))
        return caller_enter(jvm, walk, caller_of_frame(walk, bp + WORD), CALLEE_STUB);
    switch (blob->kind) {
    case BLOB_FRAMELESS:
        return caller_enter_frameless(jvm, walk);
    case BLOB_ADAPTER:
        return adapter_leave(jvm, walk, place);
    case BLOB_DEOPTIMISER: {
        /* Its second call stands on interpreter frames that are not filled in yet. */
        uint64_t pc = caller_at_slot(walk, sp + blob->header.frame_size - WORD).pc;
        const struct blob *caller = code_cache_find(jvm, pc - 1, walk->time);
        return !walk->interrupted && caller && caller->kind == BLOB_COMPILED &&
               caller_enter_by_size(jvm, walk, blob, 0, CALLEE_METHOD);
    }
    default:
        return leave_routine(jvm, walk, blob, place,
                             blob->kind == BLOB_STUB || place->code != blob->code);
    }
}

enum step stub_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address)
{
    /* A frame whose caller is in the heap returns to the first byte of a routine that fetches it.
     */
    if (blob->kind == BLOB_CONTINUATIONS && !walk->interrupted)
        return walk_fail(walk, &problem_virtual_thread);
    struct code *routine = blob->kind == BLOB_STUB ? NULL : stub_names_find(jvm, address);
    struct code *code = routine ? routine : blob->code;
    struct place place = {.address = address, .code = code, .offset = address - code->address};
    walk_add(walk, &place);
    if (blob->kind == BLOB_CONTINUATIONS)
        return walk_fail(walk, &problem_virtual_thread);
    return leave(jvm, walk, blob, &place) ? STEP_DONE : walk_fail(walk, &problem_between_frames);
}

#include "runtime/hotspot/stubs.h"

#include "base/clock.h"
#include "runtime/hotspot/adapter.h"
#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/code_cache.h"

#define ROUTINE_LIMIT 4096
#define NAME_BYTES 128
#define AHEAD_BYTES 512

/*
 * The JVM lists its routines, newest first, but does not export the list. In words: the next, a
 * group, a name, in JDK 8 an index, the start and the end.
 */
#define LIST_SYMBOL "_ZN12StubCodeDesc5_listE"
#define NAME_WORD 2
#define START_WORD(version) ((version) == 8 ? 4 : 3)

static const struct problem problem_routine_by_frame_pointer = {
    PROBLEM_ESTIMATED,
    "one of the JVM's routines was left by its frame pointer, which skips a caller if it had none",
    "Use a JDK whose libjvm.so has its symbol table.",
};

struct stub_names {
    bool sought;
    uint64_t list; /* 0 without a symbol table */
    uint64_t newest;
    struct range_map routines; /* of struct code */
};

struct stub_names *stub_names_new(void)
{
    return allocate_zeroed(1, sizeof(struct stub_names));
}

/* False for one that is still being generated. */
static bool add_routine(struct jvm *jvm, uint64_t entry)
{
    struct range_map *routines = &jvm->stub_names->routines;
    uint64_t start = remote_pointer(&jvm->remote, entry + START_WORD(jvm->layout.version) * WORD);
    uint64_t end =
        remote_pointer(&jvm->remote, entry + (START_WORD(jvm->layout.version) + 1) * WORD);
    const struct code_heap *heap = code_cache_heap(jvm->code_cache, start);
    const struct range *next = range_map_next(routines, start);
    char name[NAME_BYTES];
    if (heap && end > start && end <= heap->limit && (!next || next->start >= end) &&
        remote_text(&jvm->remote, remote_pointer(&jvm->remote, entry + NAME_WORD * WORD), name,
                    sizeof name)) {
        struct code *code = blob_stub_code(start, end, name);
        range_map_insert(routines, (struct range){start, end, code});
        struct code_event event = {
            .kind = CODE_LOADED, .time = clock_now(), .code = code_retain(code)};
        jvm->host->code.take(jvm->host->code.context, &event);
    }
    return end != 0;
}

void stub_names_poll(struct jvm *jvm)
{
    struct stub_names *names = jvm->stub_names;
    struct symbol symbol;
    if (!names->sought && binary_find_symbol(jvm->library.image->binary, LIST_SYMBOL, &symbol))
        names->list = symbol.address + jvm->library.bias;
    names->sought = true;
    uint64_t newest = remote_pointer(&jvm->remote, names->list);
    bool all_finished = true;
    uint64_t entry = newest;
    for (size_t i = 0; entry && entry != names->newest && i < ROUTINE_LIMIT &&
                       names->routines.count < ROUTINE_LIMIT;
         i++) {
        all_finished &= add_routine(jvm, entry);
        entry = remote_pointer(&jvm->remote, entry);
    }
    if (all_finished)
        names->newest = newest;
}

bool stub_names_divide(const struct jvm *jvm, const struct blob *blob)
{
    const struct range *next = range_map_next(&jvm->stub_names->routines, blob->header.code_start);
    return next && next->start < blob->header.code_end;
}

static uint64_t register_value(const struct walk *walk, unsigned number)
{
    return registers_has(&walk->registers, number) ? walk->registers.value[number] : 0;
}

static bool leave_by_size(struct jvm *jvm, struct walk *walk, const struct blob *blob,
                          enum callee callee)
{
    uint64_t slot = walk->registers.value[X86_SP] + blob->header.frame_size - WORD;
    return blob->header.frame_size && caller_enter(jvm, walk, caller_of_frame(walk, slot), callee);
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
    if (!walk->interrupted && leave_by_size(jvm, walk, blob, CALLEE_STUB))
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
        return walk->interrupted &&
               caller_enter(jvm, walk, caller_at_slot(walk, sp), CALLEE_METHOD);
    case BLOB_ADAPTER:
        return adapter_leave(jvm, walk, place);
    case BLOB_DEOPTIMISER: {
        /* Its second call stands on interpreter frames that are not filled in yet. */
        uint64_t pc = caller_at_slot(walk, sp + blob->header.frame_size - WORD).pc;
        const struct blob *caller = code_cache_find(jvm, pc - 1, walk->time);
        return !walk->interrupted && caller && caller->kind == BLOB_COMPILED &&
               leave_by_size(jvm, walk, blob, CALLEE_METHOD);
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
    const struct range *routine = range_map_find(&jvm->stub_names->routines, address);
    struct code *code = routine && blob->kind != BLOB_STUB ? routine->value : blob->code;
    struct place place = {.address = address, .code = code, .offset = address - code->address};
    walk_add(walk, &place);
    if (blob->kind == BLOB_CONTINUATIONS)
        return walk_fail(walk, &problem_virtual_thread);
    return leave(jvm, walk, blob, &place) ? STEP_DONE : walk_fail(walk, &problem_between_frames);
}

void stub_names_free(struct stub_names *names)
{
    range_map_each (range, &names->routines)
        code_release(range->value);
    range_map_free(&names->routines);
    free(names);
}

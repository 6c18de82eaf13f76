#include "runtime/hotspot/adapter.h"

#include <string.h>

#include "runtime/hotspot/callers.h"
#include "unwind/instruction.h"

#define ADAPTER_LIMIT 8192

struct progress {
    bool has_copy; /* rax holds the return address */
    bool is_off;   /* the top of the stack does not */
    bool is_noted; /* r13 holds the caller's stack pointer */
    bool is_moved; /* the stack pointer is no longer the caller's, or just below it */
};

#define IS(code) (next->length == sizeof(code) - 1 && memcmp(bytes, code, sizeof(code) - 1) == 0)

static void advance(struct progress *progress, const uint8_t *bytes, const struct instruction *next)
{
    if (next->flow == FLOW_STOP) {
        *progress = (struct progress){0}; /* another entry follows */
    } else if (IS("\x58")) {              /* pop rax */
        *progress =
            (struct progress){.has_copy = true, .is_off = true, .is_noted = progress->is_noted};
    } else if (IS("\x48\x8b\x04\x24")) { /* mov rax, [rsp] */
        *progress = (struct progress){.has_copy = true};
    } else if (IS("\x4c\x8d\x6c\x24\x08") || (IS("\x4c\x8b\xec") && progress->is_off)) {
        /* lea r13, [rsp + 8]; mov r13, rsp */
        *progress = (struct progress){progress->is_off, progress->is_off, .is_noted = true};
    } else if (progress->has_copy && (IS("\x50") || IS("\x48\x89\x04\x24"))) {
        /* push rax; mov [rsp], rax */
        *progress = (struct progress){.is_noted = progress->is_noted, .is_moved = true};
    } else if (progress->has_copy && next->effect != EFFECT_NONE) {
        progress->is_off = progress->is_moved = true;
    }
}

static struct progress find_progress(const struct code *code, uint32_t offset)
{
    struct progress progress = {0};
    struct instruction next;
    for (size_t at = 0;
         at < offset && instruction_decode(code->bytes + at, code->size - at, WORD, &next);
         at += next.length)
        advance(&progress, code->bytes + at, &next);
    return progress;
}

bool adapter_leave(struct jvm *jvm, struct walk *walk, const struct place *place)
{
    const struct registers *registers = &walk->registers;
    uint64_t sp = registers->value[X86_SP];
    uint64_t r13 = registers_has(registers, X86_R13) ? registers->value[X86_R13] : 0;
    /* Its one call, to patch the caller, keeps the stack pointer in r13. */
    if (!walk->interrupted)
        return caller_enter(jvm, walk, caller_at_slot(walk, r13), CALLEE_UNSURE);
    if (place->offset > ADAPTER_LIMIT ||
        !process_fetch_code(walk->process, place->code, place->code->address))
        return false;
    struct progress progress = find_progress(place->code, place->offset);
    struct caller caller = caller_at_slot(walk, sp);
    if (progress.is_off)
        caller = (struct caller){registers->value[X86_AX], sp, caller.bp, caller.has_bp, 0};
    /* An interpreted caller has set r13 itself, and goes by rbp anyway. */
    if (progress.is_noted || (progress.is_moved && r13 - sp < ADAPTER_LIMIT))
        caller.sp = r13;
    return caller_enter(jvm, walk, caller, CALLEE_UNSURE);
}

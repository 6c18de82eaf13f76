#include "runtime/hotspot/adapter.h"

#include <string.h>

#include "runtime/hotspot/callers.h"
#include "unwind/instruction.h"

#define AHEAD_BYTES 256

enum stage {
    STAGE_UNTOUCHED,
    STAGE_POPPED, /* the return address is in rax */
    STAGE_MOVED,  /* ... and the caller's stack pointer in r13 */
    STAGE_DONE,   /* the return address is on top again */
};

#define STEP(code, stage)             \
    {                                 \
        code, sizeof(code) - 1, stage \
    }

/* Each with the stage that it starts from. */
static const struct {
    const char *code;
    size_t size;
    enum stage stage;
} steps[] = {
    STEP("\x58", STAGE_UNTOUCHED),                 /* pop rax */
    STEP("\x48\x8b\x04\x24", STAGE_UNTOUCHED),     /* mov rax, [rsp] */
    STEP("\x4c\x8d\x6c\x24\x08", STAGE_UNTOUCHED), /* lea r13, [rsp + 8] */
    STEP("\x4c\x8b\xec", STAGE_POPPED),            /* mov r13, rsp */
    STEP("\x50", STAGE_MOVED),                     /* push rax */
    STEP("\x48\x89\x04\x24", STAGE_MOVED),         /* mov [rsp], rax */
};

static enum stage find_stage(struct jvm *jvm, const struct blob *blob, uint64_t pc)
{
    uint8_t bytes[AHEAD_BYTES];
    size_t size = MIN(sizeof bytes, blob->header.code_end - pc);
    enum stage stage = STAGE_DONE;
    struct instruction next;
    if (!remote_read(&jvm->remote, pc, bytes, size))
        return stage;
    for (size_t at = 0; instruction_decode(bytes + at, size - at, WORD, &next) &&
                        next.flow != FLOW_STOP && next.flow != FLOW_JUMP;
         at += next.length) {
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            if (next.length != steps[i].size ||
                memcmp(bytes + at, steps[i].code, steps[i].size) != 0)
                continue;
            /* The path that patches the caller notes the stack pointer first, and then takes the
             * address. */
            if (steps[i].stage != STAGE_POPPED)
                return steps[i].stage == STAGE_MOVED && stage == STAGE_POPPED ? stage
                                                                              : steps[i].stage;
            stage = STAGE_POPPED;
        }
    }
    return stage;
}

bool adapter_leave(struct jvm *jvm, struct walk *walk, const struct blob *blob)
{
    const struct registers *registers = &walk->registers;
    uint64_t sp = registers->value[X86_SP];
    uint64_t r13 = registers_has(registers, X86_R13) ? registers->value[X86_R13] : 0;
    if (!walk->interrupted)
        return caller_enter(jvm, walk, caller_at_slot(walk, r13), CALLEE_UNSURE);
    enum stage stage = find_stage(jvm, blob, registers->value[X86_PC]);
    struct caller caller = caller_at_slot(walk, sp);
    if (stage == STAGE_POPPED || stage == STAGE_MOVED) {
        caller.pc = registers_has(registers, X86_AX) ? registers->value[X86_AX] : 0;
        caller.slot = 0;
    }
    if (stage != STAGE_UNTOUCHED)
        caller.sp = stage == STAGE_POPPED ? sp : r13;
    return caller_enter(jvm, walk, caller, CALLEE_UNSURE);
}

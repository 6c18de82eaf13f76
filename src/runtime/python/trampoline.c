#include "runtime/python/trampoline.h"

#define WORD 8

/* Each holds one word of stack from `holds_from` until its last instruction, `ret`. */
struct trampoline {
    uint32_t size;
    uint32_t holds_from;
    bool saves_bp;
};

static const struct trampoline trampolines[] = {
    {11, 4, false}, /* sub rsp, 8; call rcx; add rsp, 8; ret */
    {15, 8, false}, /* the same after endbr64 */
    {8, 1, true},   /* push rbp; mov rbp, rsp; call rcx; pop rbp; ret */
    {12, 5, true},  /* the same after endbr64 */
};

const struct trampoline *trampoline_of_size(uint64_t size)
{
    for (size_t i = 0; i < COUNT_OF(trampolines); i++)
        if (trampolines[i].size == size)
            return &trampolines[i];
    return NULL;
}

static enum step leave(struct walk *walk, uint64_t slot, bool bp_is_saved)
{
    uint64_t bp = walk->registers.value[X86_BP];
    if (bp_is_saved && !walk_read(walk, slot - WORD, &bp))
        return STEP_FAILED;
    return walk_return(walk, slot, bp);
}

enum step trampoline_leave_call(const struct trampoline *trampoline, struct walk *walk)
{
    return leave(walk, walk->registers.value[X86_SP] + WORD, trampoline->saves_bp);
}

enum step trampoline_leave(const struct trampoline *trampoline, struct walk *walk, uint32_t offset)
{
    if (offset >= trampoline->holds_from && offset < trampoline->size - 1)
        return trampoline_leave_call(trampoline, walk);
    return leave(walk, walk->registers.value[X86_SP], false);
}

#include "unwind/signal_frame.h"

#include <string.h>

#include "unwind/problems.h"

/* Where `struct sigcontext` keeps each register, in words. */
static const uint8_t slots_64[X86_REGISTER_COUNT] = {
    [X86_R8] = 0,  [X86_R9] = 1,  [X86_R10] = 2, [X86_R11] = 3, [X86_R12] = 4, [X86_R13] = 5,
    [X86_R14] = 6, [X86_R15] = 7, [X86_DI] = 8,  [X86_SI] = 9,  [X86_BP] = 10, [X86_BX] = 11,
    [X86_DX] = 12, [X86_AX] = 13, [X86_CX] = 14, [X86_SP] = 15, [X86_PC] = 16,
};

static const uint8_t slots_32[X86_REGISTER_COUNT] = {
    [X86_DI] = 4, [X86_SI] = 5,  [X86_BP] = 6,  [X86_SP] = 7,  [X86_BX] = 8,
    [X86_DX] = 9, [X86_CX] = 10, [X86_AX] = 11, [X86_PC] = 14,
};

struct trampoline {
    const char *code;
    size_t size;
    unsigned word_size;
    unsigned context; /* in words above the stack pointer */
};

static const struct trampoline trampolines[] = {
    {"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, 8, 5}, /* rt_sigreturn */
    {"\xb8\xad\0\0\0\xcd\x80", 7, 4, 40},        /* rt_sigreturn */
    {"\x58\xb8\x77\0\0\0\xcd\x80", 8, 4, 1},     /* sigreturn */
};

static const struct trampoline *find_trampoline(const uint8_t *code, size_t size,
                                                unsigned word_size)
{
    for (const struct trampoline *at = trampolines; at < trampolines + COUNT_OF(trampolines);
         at++) {
        if (at->word_size == word_size && at->size <= size && memcmp(at->code, code, at->size) == 0)
            return at;
    }
    return NULL;
}

bool signal_frame_recognise(const uint8_t *code, size_t size, unsigned word_size)
{
    return find_trampoline(code, size, word_size) != NULL;
}

enum step signal_frame_leave(struct walk *walk)
{
    unsigned word_size = walk->process->word_size;
    uint8_t code[SIGNAL_RETURN_BYTES];
    size_t size =
        process_read_code(walk->process, walk->registers.value[X86_PC], code, sizeof code);
    const struct trampoline *trampoline = find_trampoline(code, size, word_size);
    if (!trampoline)
        return walk_fail(walk, &problem_no_rule);

    const uint8_t *slots = word_size == 8 ? slots_64 : slots_32;
    struct registers interrupted = {0};
    for (unsigned number = 0; number < X86_REGISTER_COUNT; number++) {
        uint64_t words = trampoline->context + slots[number];
        uint64_t value;
        if (word_size == 4 && !slots[number])
            continue;
        if (!walk_read(walk, walk->registers.value[X86_SP] + words * word_size, &value))
            return walk_fail(walk, &problem_no_rule);
        registers_set(&interrupted, number, value);
    }
    walk->registers = interrupted;
    walk->interrupted = true;
    return STEP_DONE;
}

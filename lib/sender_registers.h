/* What the sender must know of the processor. */
#pragma once

#include <stddef.h>

#include "channel_format.h"

enum sender_register {
    SENDER_BX = 3,
    SENDER_BP = 6,
    SENDER_SP = 7,
    SENDER_R12 = 12,
    SENDER_PC = 16,
};

/* Takes those that a call preserves. The stack will be shown from the return address `caller`. */
static inline __attribute__((always_inline)) void sender_registers_take(struct channel_stack *stack,
                                                                        const void *caller)
{
    *stack = (struct channel_stack){.word_size = sizeof(void *), .caller = (uintptr_t)caller};
#ifdef __x86_64__
    uint64_t *value = stack->registers;
    __asm__ volatile("mov %%rbx, %0\n mov %%rbp, %1\n mov %%rsp, %2\n"
                     "mov %%r12, %3\n mov %%r13, %4\n mov %%r14, %5\n mov %%r15, %6\n"
                     "lea 0(%%rip), %%rax\n mov %%rax, %7"
                     : "=m"(value[SENDER_BX]), "=m"(value[SENDER_BP]), "=m"(value[SENDER_SP]),
                       "=m"(value[SENDER_R12]), "=m"(value[SENDER_R12 + 1]),
                       "=m"(value[SENDER_R12 + 2]), "=m"(value[SENDER_R12 + 3]),
                       "=m"(value[SENDER_PC])
                     :
                     : "rax");
    stack->known =
        1U << SENDER_BX | 1U << SENDER_BP | 1U << SENDER_SP | 0xfU << SENDER_R12 | 1U << SENDER_PC;
#endif
}

/* Not memcpy, which a sanitizer in the program would stop at the first gap between variables. */
static inline void sender_stack_copy(void *to, uintptr_t from, size_t size)
{
#ifdef __x86_64__
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
    __builtin_memcpy(to, (const void *)from, size);
#endif
}

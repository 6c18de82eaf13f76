/* The processor's registers. One numbering, DWARF's for x86-64, serves 32-bit code too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum x86_register {
    X86_AX,
    X86_DX,
    X86_CX,
    X86_BX,
    X86_SI,
    X86_DI,
    X86_BP,
    X86_SP,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_PC,
    X86_REGISTER_COUNT
};

struct registers {
    uint64_t value[X86_REGISTER_COUNT];
    uint32_t known; /* a bit for each */
};

static inline bool registers_has(const struct registers *registers, unsigned number)
{
    return number < X86_REGISTER_COUNT && registers->known >> number & 1;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

/* X86_REGISTER_COUNT for a register that unwinding does not follow. */
static inline unsigned x86_register_from_dwarf(uint64_t number, unsigned word_size)
{
    static const uint8_t from_i386[] = {X86_AX, X86_CX, X86_DX, X86_BX, X86_SP,
                                        X86_BP, X86_SI, X86_DI, X86_PC};
    if (word_size == 4)
        return number < sizeof from_i386 ? from_i386[number] : X86_REGISTER_COUNT;
    return number < X86_REGISTER_COUNT ? number : X86_REGISTER_COUNT;
}

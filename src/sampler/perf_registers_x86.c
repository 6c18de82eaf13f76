#include "sampler/perf_registers.h"

#include <asm/perf_regs.h>

/* In the kernel's order, which is the order in a sample. */
static const struct {
    uint8_t kernel;
    uint8_t ours;
} numbers[] = {
    {PERF_REG_X86_AX, X86_AX},   {PERF_REG_X86_BX, X86_BX},   {PERF_REG_X86_CX, X86_CX},
    {PERF_REG_X86_DX, X86_DX},   {PERF_REG_X86_SI, X86_SI},   {PERF_REG_X86_DI, X86_DI},
    {PERF_REG_X86_BP, X86_BP},   {PERF_REG_X86_SP, X86_SP},   {PERF_REG_X86_IP, X86_PC},
    {PERF_REG_X86_R8, X86_R8},   {PERF_REG_X86_R9, X86_R9},   {PERF_REG_X86_R10, X86_R10},
    {PERF_REG_X86_R11, X86_R11}, {PERF_REG_X86_R12, X86_R12}, {PERF_REG_X86_R13, X86_R13},
    {PERF_REG_X86_R14, X86_R14}, {PERF_REG_X86_R15, X86_R15},
};

uint64_t perf_registers_mask(void)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        mask |= UINT64_C(1) << numbers[i].kernel;
    return mask;
}

size_t perf_registers_sp_index(void)
{
    return PERF_REG_X86_SP;
}

void perf_registers_read_masked(struct cursor *in, uint64_t mask, unsigned word_size,
                                struct registers *registers)
{
    struct cursor all = cursor_take(in, __builtin_popcountll(mask) * sizeof(uint64_t));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uint64_t bit = UINT64_C(1) << numbers[i].kernel;
        struct cursor one = all;
        cursor_skip(&one, __builtin_popcountll(mask & (bit - 1)) * sizeof(uint64_t));
        if (mask & bit && (word_size == sizeof(uint64_t) || numbers[i].kernel < PERF_REG_X86_R8))
            registers_set(registers, numbers[i].ours, cursor_unsigned(&one, word_size));
    }
}

void perf_registers_read(struct cursor *in, unsigned word_size, struct registers *registers)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uint64_t value = cursor_u64(in);
        if (word_size == sizeof(uint64_t))
            registers_set(registers, numbers[i].ours, value);
        else if (numbers[i].kernel < PERF_REG_X86_R8)
            registers_set(registers, numbers[i].ours, (uint32_t)value);
    }
}

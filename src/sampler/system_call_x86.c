#include "sampler/system_call.h"

#include <stdlib.h>

#include "base/alloc.h"

static const char *const names_64[] = {
#include "system_calls_64.inc"
};

static const char *const names_32[] = {
#include "system_calls_32.inc"
};

static bool parse_word(char **at, uint64_t *word)
{
    const char *start = *at;
    *word = strtoull(start, at, 16);
    return *at != start;
}

bool system_call_parse(const char *text, struct system_call *call)
{
    char *at;
    *call = (struct system_call){.number = strtoll(text, &at, 10)};
    if (at == text)
        return false;
    for (size_t i = 0; call->number >= 0 && i < SYSTEM_CALL_ARGUMENTS; i++) {
        if (!parse_word(&at, &call->arguments[i]))
            return false;
    }
    return parse_word(&at, &call->sp) && parse_word(&at, &call->pc) && call->pc;
}

const char *system_call_name(int64_t number, unsigned word_size)
{
    if (word_size == 4)
        return (uint64_t)number < COUNT_OF(names_32) ? names_32[number] : NULL;
    return (uint64_t)number < COUNT_OF(names_64) ? names_64[number] : NULL;
}

struct registers system_call_registers(const struct system_call *call, unsigned word_size)
{
    static const uint8_t holders_64[] = {X86_DI, X86_SI, X86_DX, X86_R10, X86_R8, X86_R9};
    static const uint8_t holders_32[] = {X86_BX, X86_CX, X86_DX, X86_SI, X86_DI, X86_BP};
    const uint8_t *holders = word_size == 4 ? holders_32 : holders_64;
    uint64_t mask = word_size == 4 ? UINT32_MAX : UINT64_MAX;
    struct registers registers = {0};
    for (size_t i = 0; call->number >= 0 && i < SYSTEM_CALL_ARGUMENTS; i++)
        registers_set(&registers, holders[i], call->arguments[i] & mask);
    registers_set(&registers, X86_SP, call->sp & mask);
    registers_set(&registers, X86_PC, call->pc & mask);
    return registers;
}

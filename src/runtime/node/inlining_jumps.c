#include "runtime/node/inlining_jumps.h"

#include <Zydis/Zydis.h>

static bool read_kind(const ZydisDecodedInstruction *instruction, enum jump_kind *kind)
{
    if (instruction->mnemonic == ZYDIS_MNEMONIC_JMP)
        *kind = JUMP_ALWAYS;
    else if (instruction->mnemonic == ZYDIS_MNEMONIC_RET)
        *kind = JUMP_RETURN;
    else if (instruction->mnemonic == ZYDIS_MNEMONIC_INT3)
        *kind = JUMP_TRAP;
    else if (instruction->raw.imm[0].is_relative && instruction->mnemonic != ZYDIS_MNEMONIC_CALL)
        *kind = JUMP_SOMETIMES;
    else
        return false;
    return true;
}

void inlining_jumps_find(struct jumps *jumps, const uint8_t *bytes, struct code_span span)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction instruction;
    for (uint32_t at = span.start; at < span.end;) {
        /* Maglev puts the table of a switch among its instructions. */
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes + at, span.end - at,
                                                        &instruction))) {
            at++;
            continue;
        }
        struct jump jump = {.start = at, .end = at + instruction.length, .target = NO_TARGET};
        at = jump.end;
        if (!read_kind(&instruction, &jump.kind))
            continue;
        if (instruction.raw.imm[0].is_relative)
            jump.target = MIN((uint64_t)(jump.end + instruction.raw.imm[0].value.s), NO_TARGET);
        vector_push(&jumps->list, jump);
    }
}

void inlining_jumps_free(struct jumps *jumps)
{
    vector_free(&jumps->list);
}

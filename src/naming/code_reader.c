#include "naming/code_reader.h"

void code_reader_init(struct code_reader *reader, struct byte_span code, uint64_t address,
                      unsigned word_size)
{
    *reader = (struct code_reader){.code = code, .address = address};
    if (word_size == 4)
        ZydisDecoderInit(&reader->decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&reader->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

/* JITs reach what is far away by loading its address into a register just before. */
static uint64_t find_target(const struct code_reader *reader,
                            const ZydisDecodedInstruction *decoded,
                            const ZydisDecodedOperand *operand)
{
    ZyanU64 target = 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reader->loaded)
        target = reader->constant;
    else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
        ZydisCalcAbsoluteAddress(decoded, operand, reader->address + reader->offset, &target);
    bool is_inside = target - reader->address < reader->code.size;
    return is_inside && decoded->meta.category != ZYDIS_CATEGORY_CALL ? 0 : target;
}

bool code_reader_next(struct code_reader *reader)
{
    reader->offset = reader->end;
    reader->target = 0;
    if (reader->offset >= reader->code.size)
        return false;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&reader->decoder, reader->code.bytes + reader->offset,
                                           reader->code.size - reader->offset, &decoded,
                                           operands))) {
        reader->end++;
        reader->loaded = ZYDIS_REGISTER_NONE;
        return true;
    }
    reader->end += decoded.length;
    ZydisInstructionCategory category = decoded.meta.category;
    if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_COND_BR ||
        category == ZYDIS_CATEGORY_UNCOND_BR)
        reader->target = decoded.operand_count ? find_target(reader, &decoded, &operands[0]) : 0;
    bool loads = decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
                 operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    reader->loaded = loads ? operands[0].reg.value : ZYDIS_REGISTER_NONE;
    reader->constant = loads ? operands[1].imm.value.u : 0;
    return true;
}

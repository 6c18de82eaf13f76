#include "unwind/instruction.h"

#include <Zydis/Zydis.h>

#include "base/alloc.h"
#include "binary/x86.h"

#define OPCODE_CALL 0xe8
#define OPCODE_GROUP_5 0xff
#define CALL_BYTES 5

/* The numbers of sp and rbp in an instruction's own fields. */
#define ENCODED_SP 4
#define ENCODED_BP 5

static unsigned register_number(ZydisRegister name)
{
    static const uint8_t by_encoding[] = {X86_AX,  X86_CX,  X86_DX,  X86_BX, X86_SP,  X86_BP,
                                          X86_SI,  X86_DI,  X86_R8,  X86_R9, X86_R10, X86_R11,
                                          X86_R12, X86_R13, X86_R14, X86_R15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return X86_REGISTER_COUNT;
    return by_encoding[whole - ZYDIS_REGISTER_RAX];
}

static unsigned operand_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_number(operand->reg.value)
                                                        : X86_REGISTER_COUNT;
}

/* The base of an operand `[register + displacement]`. */
static unsigned operand_base(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.index == ZYDIS_REGISTER_NONE
               ? register_number(operand->mem.base)
               : X86_REGISTER_COUNT;
}

static bool is_sp_or_bp(unsigned field, unsigned extension)
{
    return !extension && (field == ENCODED_SP || field == ENCODED_BP);
}

/* Decoding operands costs as much again, and few instructions name these registers. */
static bool may_name_sp_or_bp(const ZydisDecodedInstruction *decoded)
{
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return true;
    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return is_sp_or_bp(decoded->opcode & 7, decoded->raw.rex.B);
    return is_sp_or_bp(decoded->raw.modrm.reg, decoded->raw.rex.R) ||
           (decoded->raw.modrm.mod == 3 && is_sp_or_bp(decoded->raw.modrm.rm, decoded->raw.rex.B));
}

static void set_effect(struct instruction *instruction, enum effect effect, int64_t amount)
{
    instruction->effect = effect;
    instruction->amount = (int32_t)amount;
}

static void decode_register_write(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands,
                                  struct instruction *instruction)
{
    unsigned target = operand_register(&operands[0]);
    const ZydisDecodedOperand *source = &operands[1];
    bool is_move = mnemonic == ZYDIS_MNEMONIC_MOV;
    bool is_address = mnemonic == ZYDIS_MNEMONIC_LEA;
    bool by_constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    unsigned from = is_address ? operand_base(source)
                    : is_move  ? operand_register(source)
                               : X86_REGISTER_COUNT;
    int64_t displacement = is_address ? source->mem.disp.value : 0;

    /* `lea rbp, [rbp + 0]` serves as padding. */
    if (is_address && target == X86_BP && from == X86_BP && !displacement)
        return;
    if (target == X86_BP && from == X86_SP)
        set_effect(instruction, EFFECT_BP_FROM_SP, displacement);
    else if (target == X86_BP && is_move && operand_base(source) == X86_SP)
        set_effect(instruction, EFFECT_LOAD_BP, source->mem.disp.value);
    else if (target == X86_SP && from == X86_BP)
        set_effect(instruction, EFFECT_SP_FROM_BP, displacement);
    else if (target == X86_SP && from == X86_SP)
        set_effect(instruction, EFFECT_ADD_SP, displacement);
    else if (target == X86_SP && by_constant && mnemonic == ZYDIS_MNEMONIC_ADD)
        set_effect(instruction, EFFECT_ADD_SP, source->imm.value.s);
    else if (target == X86_SP && by_constant && mnemonic == ZYDIS_MNEMONIC_SUB)
        set_effect(instruction, EFFECT_ADD_SP, -source->imm.value.s);
    else if (from == X86_BP && is_move && operand_base(&operands[0]) == X86_SP)
        set_effect(instruction, EFFECT_STORE_BP, operands[0].mem.disp.value);
    if (target == X86_SP && is_move)
        instruction->operand = from;
    for (size_t i = 0; i < 2 && instruction->effect == EFFECT_NONE; i++) {
        unsigned written = operand_register(&operands[i]);
        if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            (written == X86_SP || written == X86_BP))
            instruction->effect = written == X86_SP ? EFFECT_CHANGE_SP : EFFECT_CHANGE_BP;
    }
}

static bool decode_flow(const ZydisDecodedInstruction *decoded, struct instruction *instruction)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    instruction->amount = (int32_t)decoded->raw.imm[0].value.s;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        /* Calling the next instruction is how 32-bit code learns its own address. */
        if (is_direct && instruction->amount == 0 && decoded->stack_width == 32)
            instruction->effect = EFFECT_PUSH;
        else
            instruction->flow = FLOW_CALL;
        return true;
    case ZYDIS_CATEGORY_COND_BR:
        instruction->flow = is_direct ? FLOW_BRANCH : FLOW_ON;
        return true;
    case ZYDIS_CATEGORY_UNCOND_BR:
        instruction->flow = is_direct ? FLOW_JUMP : FLOW_STOP;
        return true;
    case ZYDIS_CATEGORY_RET:
        instruction->flow = FLOW_RETURN;
        return true;
    default:
        if (decoded->mnemonic == ZYDIS_MNEMONIC_INT3 || decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
            decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
            instruction->flow = FLOW_STOP;
        return instruction->flow == FLOW_STOP;
    }
}

static bool decode_implicit_effect(ZydisMnemonic mnemonic, unsigned word_size,
                                   struct instruction *instruction)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEAVE:
        instruction->effect = EFFECT_LEAVE;
        return true;
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
        set_effect(instruction, EFFECT_ADD_SP, -(int64_t)word_size);
        return true;
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        set_effect(instruction, EFFECT_ADD_SP, word_size);
        return true;
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_PUSHAD:
    case ZYDIS_MNEMONIC_POPAD:
        instruction->effect = EFFECT_CHANGE_SP;
        return true;
    default:
        return false;
    }
}

bool instruction_decode(const uint8_t *bytes, size_t size, unsigned word_size,
                        struct instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder,
                     word_size == 4 ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LONG_64,
                     word_size == 4 ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &decoded)))
        return false;
    *instruction = (struct instruction){.length = decoded.length, .operand = X86_REGISTER_COUNT};
    if (decode_flow(&decoded, instruction) ||
        decode_implicit_effect(decoded.mnemonic, word_size, instruction))
        return true;

    bool is_push = decoded.mnemonic == ZYDIS_MNEMONIC_PUSH;
    bool is_pop = decoded.mnemonic == ZYDIS_MNEMONIC_POP;
    if (!decoded.operand_count_visible || !(is_push || is_pop || may_name_sp_or_bp(&decoded)))
        return true;
    ZydisDecodedOperand operands[2] = {0};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands,
                                                 MIN(decoded.operand_count_visible, 2))))
        return false;
    if (is_push || is_pop) {
        instruction->effect = is_push ? EFFECT_PUSH : EFFECT_POP;
        instruction->operand = operand_register(&operands[0]);
    } else {
        decode_register_write(decoded.mnemonic, operands, instruction);
    }
    return true;
}

bool instruction_ends_in_call(const uint8_t *bytes, size_t size, unsigned word_size)
{
    if (size >= CALL_BYTES && bytes[size - CALL_BYTES] == OPCODE_CALL)
        return true;
    for (size_t length = 2; length <= MIN(size, LONGEST_CALL_BYTES); length++) {
        struct instruction call;
        const uint8_t *start = bytes + size - length;
        if (*start == OPCODE_GROUP_5 && instruction_decode(start, length, word_size, &call) &&
            call.flow == FLOW_CALL && call.length == length)
            return true;
    }
    return false;
}

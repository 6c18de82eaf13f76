#include "query/annotate/disassembly.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <inttypes.h>
#include <string.h>

#include "base/search.h"

#define TEXT_BYTES 256

enum byte_state {
    BYTE_UNKNOWN,
    BYTE_START,
    BYTE_INSIDE,
};

/* The work on one excerpt. Its positions count from the excerpt's start. */
struct sweep {
    const struct disassembly_request *request;
    const struct profile_code *code;
    const struct code_detail *detail;
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    struct code_excerpt excerpt;
    uint8_t *states;
    VECTOR(uint32_t) waiting;
};

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t address;
    bool is_direct;
    uint64_t destination; /* if it is: from the start of the code, modulo 2^64 */
};

bool disassembly_knows_machine(uint32_t machine)
{
    return machine == EM_X86_64 || machine == EM_386;
}

static bool is_jump(const struct decoded *decoded)
{
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    return category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
}

static bool goes_on(const struct decoded *decoded)
{
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    return category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_RET &&
           mnemonic != ZYDIS_MNEMONIC_INT3 && mnemonic != ZYDIS_MNEMONIC_UD2 &&
           mnemonic != ZYDIS_MNEMONIC_HLT;
}

static bool decode(const struct sweep *sweep, uint32_t at, struct decoded *decoded)
{
    const struct code_excerpt *excerpt = &sweep->excerpt;
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&sweep->decoder, excerpt->bytes + at, excerpt->size - at,
                                           &decoded->instruction, decoded->operands)))
        return false;
    const ZydisDecodedOperand *first = &decoded->operands[0];
    decoded->address = sweep->code->address + excerpt->offset + at;
    decoded->is_direct = decoded->instruction.operand_count &&
                         first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative;
    decoded->destination = decoded->is_direct ? (uint64_t)excerpt->offset + at +
                                                    decoded->instruction.length + first->imm.value.u
                                              : UINT64_MAX;
    return true;
}

/* Fails also if the instruction would overlap one that is known. */
static bool decode_unknown(const struct sweep *sweep, uint32_t at, struct decoded *decoded)
{
    if (at >= sweep->excerpt.size || sweep->states[at] || !decode(sweep, at, decoded))
        return false;
    for (size_t i = 1; i < decoded->instruction.length; i++) {
        if (sweep->states[at + i])
            return false;
    }
    return true;
}

static void await_offset(struct sweep *sweep, uint64_t offset)
{
    if (offset - sweep->excerpt.offset < sweep->excerpt.size)
        vector_push(&sweep->waiting, offset - sweep->excerpt.offset);
}

static void follow_flow(struct sweep *sweep, uint64_t offset)
{
    await_offset(sweep, offset);
    while (sweep->waiting.count) {
        uint32_t at = sweep->waiting.items[--sweep->waiting.count];
        struct decoded decoded;
        while (decode_unknown(sweep, at, &decoded)) {
            memset(sweep->states + at, BYTE_INSIDE, decoded.instruction.length);
            sweep->states[at] = BYTE_START;
            at += decoded.instruction.length;
            if (decoded.is_direct && is_jump(&decoded))
                await_offset(sweep, decoded.destination);
            if (!goes_on(&decoded))
                break;
        }
    }
}

/* Guesses go on only from the end of an instruction. False at the excerpt's end. */
static bool next_instruction(const struct sweep *sweep, uint32_t *at, struct decoded *decoded)
{
    if (*at && decode_unknown(sweep, *at, decoded))
        return true;
    while (*at < sweep->excerpt.size && sweep->states[*at] != BYTE_START)
        ++*at;
    return *at < sweep->excerpt.size && decode(sweep, *at, decoded);
}

/* A frame is at the start of an instruction, or at the last byte of a call. */
static void confirm_guesses(struct sweep *sweep)
{
    struct decoded decoded;
    for (uint32_t at = 0; next_instruction(sweep, &at, &decoded);
         at += decoded.instruction.length) {
        uint64_t offset = (uint64_t)sweep->excerpt.offset + at;
        bool is_call = decoded.instruction.meta.category == ZYDIS_CATEGORY_CALL;
        if (map_get(sweep->request->sampled, offset) ||
            (is_call && map_get(sweep->request->sampled, offset + decoded.instruction.length - 1)))
            follow_flow(sweep, offset);
    }
}

static enum jump_kind classify(const struct sweep *sweep, const struct decoded *decoded)
{
    if (decoded->instruction.meta.category == ZYDIS_CATEGORY_CALL)
        return JUMP_CALL;
    if (!is_jump(decoded))
        return JUMP_NONE;
    return decoded->destination < MIN(sweep->code->size, UINT32_MAX) ? JUMP_WITHIN : JUMP_OUT;
}

static char *format(const struct sweep *sweep, const struct decoded *decoded,
                    const struct decoded_instruction *result)
{
    char text[TEXT_BYTES] = "";
    ZydisFormatterFormatInstruction(&sweep->formatter, &decoded->instruction, decoded->operands,
                                    decoded->instruction.operand_count_visible, text, sizeof text,
                                    decoded->address, NULL);
    const char *operand = strrchr(text, ' ');
    int head = operand ? (int)(operand - text) : 0;
    if (result->jump == JUMP_WITHIN)
        return text_format("%.*s +0x%" PRIx32, head, text, result->jump_offset);
    if (!result->target)
        return text_copy(text);
    return decoded->is_direct ? text_format("%.*s %s", head, text, result->target)
                              : text_format("%s <%s>", text, result->target);
}

static void list_instructions(const struct sweep *sweep, struct disassembly *disassembly)
{
    struct decoded decoded;
    for (uint32_t at = 0; next_instruction(sweep, &at, &decoded);
         at += decoded.instruction.length) {
        struct decoded_instruction result = {.offset = sweep->excerpt.offset + at,
                                             .length = decoded.instruction.length,
                                             .bytes = sweep->excerpt.bytes + at,
                                             .jump = classify(sweep, &decoded),
                                             .is_guess = sweep->states[at] != BYTE_START};
        if (result.jump == JUMP_WITHIN)
            result.jump_offset = decoded.destination;
        else if (result.jump)
            result.target = code_detail_target(sweep->detail, result.offset);
        AUTO_FREE char *text = format(sweep, &decoded, &result);
        result.text = arena_copy_text(&disassembly->texts, text);
        vector_push(&disassembly->instructions, result);
    }
}

static void mark_jump_targets(struct disassembly *disassembly)
{
    struct decoded_instruction *all = disassembly->instructions.items;
    vector_each (jump, &disassembly->instructions) {
        if (jump->jump != JUMP_WITHIN)
            continue;
        size_t count =
            search_count_up_to(all, disassembly->instructions.count, offset, jump->jump_offset);
        if (count && all[count - 1].offset == jump->jump_offset)
            all[count - 1].is_jump_target = true;
    }
}

static void choose_dialect(struct sweep *sweep)
{
    if (sweep->detail->machine == EM_386)
        ZydisDecoderInit(&sweep->decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&sweep->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatter *formatter = &sweep->formatter;
    bool is_att = sweep->request->syntax == SYNTAX_ATT;
    ZydisFormatterInit(formatter, is_att ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, 0);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING, 0);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, 0);
}

void disassembly_make(const struct disassembly_request *request, struct disassembly *disassembly)
{
    struct sweep sweep = {.request = request,
                          .code = &request->profile->code.items[request->code],
                          .detail = code_details_find(request->profile, request->code)};
    if (!disassembly_knows_machine(sweep.detail->machine))
        return;
    choose_dialect(&sweep);
    size_t next_start = 0;
    vector_each (excerpt, &sweep.detail->excerpts) {
        AUTO_FREE uint8_t *states = allocate_zeroed(excerpt->size, 1);
        sweep.excerpt = *excerpt;
        sweep.states = states;
        for (; next_start < sweep.detail->starts.count &&
               sweep.detail->starts.items[next_start] < excerpt->offset + excerpt->size;
             next_start++)
            follow_flow(&sweep, sweep.detail->starts.items[next_start]);
        follow_flow(&sweep, 0);
        confirm_guesses(&sweep);
        list_instructions(&sweep, disassembly);
    }
    vector_free(&sweep.waiting);
    mark_jump_targets(disassembly);
}

void disassembly_free(struct disassembly *disassembly)
{
    vector_free(&disassembly->instructions);
    arena_free(&disassembly->texts);
}

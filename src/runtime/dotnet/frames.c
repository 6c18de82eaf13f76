#include "runtime/dotnet/frames.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "base/search.h"

#define WORD 8
#define DEPTH_LIMIT (1 << 24)

/* mov rax, [rbp]; push rax */
#define OSR_PROLOGUE "\x48\x8b\x45\x00\x50"

struct frame_rows {
    size_t count;
    struct frame_row rows[];
};

struct instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct sweep {
    ZydisDecoder decoder;
    const struct code *code;
    uint32_t next; /* the offset after the present instruction */
    struct frame_row now;
    struct frame_row body; /* what holds again after an epilogue */
    bool unreached;        /* the last instruction does not lead to this one */
    int64_t probe;         /* how far below rsp the stack probe's r11 points */
};

static bool decode(const struct sweep *sweep, uint32_t offset, struct instruction *instruction)
{
    const struct code *code = sweep->code;
    return offset < code->size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(
                                      &sweep->decoder, code->bytes + offset, code->size - offset,
                                      &instruction->decoded, instruction->operands));
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

/* Whether the instruction sets its first operand to rsp plus a constant. */
static bool takes_from_sp(const struct instruction *instruction, int64_t *change)
{
    const ZydisDecodedOperand *source = &instruction->operands[1];
    bool onto_sp = is_register(&instruction->operands[0], ZYDIS_REGISTER_RSP) &&
                   source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
        *change = source->imm.value.s;
        return onto_sp;
    case ZYDIS_MNEMONIC_SUB:
        *change = onto_sp ? -source->imm.value.s : 0;
        return onto_sp;
    case ZYDIS_MNEMONIC_MOV:
        *change = 0;
        return is_register(source, ZYDIS_REGISTER_RSP);
    case ZYDIS_MNEMONIC_LEA:
        *change = source->mem.disp.value;
        return source->mem.base == ZYDIS_REGISTER_RSP && source->mem.index == ZYDIS_REGISTER_NONE;
    default:
        return false;
    }
}

static bool writes_sp(const struct instruction *instruction)
{
    return instruction->decoded.operand_count_visible &&
           is_register(&instruction->operands[0], ZYDIS_REGISTER_RSP) &&
           instruction->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static bool starts_prologue(const struct instruction *instruction)
{
    int64_t change;
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH)
        return instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
    return writes_sp(instruction) && takes_from_sp(instruction, &change) && change < 0;
}

static void move_sp(struct sweep *sweep, int64_t change)
{
    int64_t depth = sweep->now.depth - change;
    if (sweep->now.base != FRAME_BY_SP)
        return;
    if (depth < 0 || depth > DEPTH_LIMIT)
        sweep->now.base = FRAME_UNKNOWN;
    else
        sweep->now.depth = depth;
    if (change < 0)
        sweep->body = sweep->now;
}

static void follow_push(struct sweep *sweep, const ZydisDecodedOperand *operand)
{
    /* An OSR method pushes a copy of the rbp that its tier-0 frame saved. */
    bool saves_bp = is_register(operand, ZYDIS_REGISTER_RBP) || sweep->now.on_tier0_frame;
    if (saves_bp && !sweep->now.bp_below)
        sweep->now.bp_below = sweep->now.depth + WORD;
    move_sp(sweep, -WORD);
}

static void follow_pop(struct sweep *sweep, const ZydisDecodedOperand *operand)
{
    move_sp(sweep, WORD);
    if (!is_register(operand, ZYDIS_REGISTER_RBP))
        return;
    if (sweep->now.base == FRAME_BY_BP) {
        sweep->now.base = FRAME_BY_SP;
        sweep->now.depth = 0;
    }
    sweep->now.bp_below = 0;
}

/* An OSR method's epilogue takes down both frames: after one change to rsp, pops up to rbp. */
static void follow_osr_epilogue(struct sweep *sweep)
{
    struct instruction pop;
    uint32_t depth = 0;
    for (uint32_t offset = sweep->next;
         decode(sweep, offset, &pop) && pop.decoded.mnemonic == ZYDIS_MNEMONIC_POP;
         offset += pop.decoded.length)
        depth += WORD;
    if (depth)
        sweep->now = (struct frame_row){.base = FRAME_BY_SP, .depth = depth, .bp_below = WORD};
}

static void follow_sp_write(struct sweep *sweep, const struct instruction *instruction)
{
    int64_t change;
    if (takes_from_sp(instruction, &change))
        move_sp(sweep, change);
    else if (sweep->probe && is_register(&instruction->operands[1], ZYDIS_REGISTER_R11))
        move_sp(sweep, -sweep->probe);
    else if (sweep->now.base == FRAME_BY_SP)
        sweep->now.base = sweep->body.base = FRAME_UNKNOWN;
    if (sweep->now.on_tier0_frame)
        follow_osr_epilogue(sweep);
}

static void follow_sp_copy(struct sweep *sweep, const ZydisDecodedOperand *target, int64_t change)
{
    struct frame_row *now = &sweep->now;
    if (is_register(target, ZYDIS_REGISTER_R11) && change < 0)
        sweep->probe = -change;
    if (is_register(target, ZYDIS_REGISTER_RBP) && now->base == FRAME_BY_SP &&
        now->bp_below == WORD && change == (int64_t)now->depth - WORD) {
        now->base = FRAME_BY_BP;
        sweep->body = *now;
    }
}

static void follow(struct sweep *sweep, const struct instruction *instruction)
{
    int64_t change;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_INT3:
        sweep->now = sweep->body;
        sweep->unreached = true;
        return;
    case ZYDIS_MNEMONIC_PUSH:
        follow_push(sweep, &instruction->operands[0]);
        break;
    case ZYDIS_MNEMONIC_POP:
        follow_pop(sweep, &instruction->operands[0]);
        break;
    default:
        if (writes_sp(instruction))
            follow_sp_write(sweep, instruction);
        else if (takes_from_sp(instruction, &change))
            follow_sp_copy(sweep, &instruction->operands[0], change);
    }
    sweep->unreached = false;
}

static bool rows_differ(const struct frame_row *a, const struct frame_row *b)
{
    return a->base != b->base || a->depth != b->depth || a->bp_below != b->bp_below ||
           a->in_funclet != b->in_funclet || a->on_tier0_frame != b->on_tier0_frame;
}

/* Code without a name lacks the flag, and code without a frame pointer the prologue. */
static bool is_osr(const struct code *code)
{
    return code->flags & CODE_OSR ||
           (code->size >= sizeof OSR_PROLOGUE - 1 &&
            memcmp(code->bytes, OSR_PROLOGUE, sizeof OSR_PROLOGUE - 1) == 0);
}

static struct frame_rows *find_rows(struct code *code)
{
    struct sweep sweep = {.code = code, .now.base = FRAME_BY_SP};
    ZydisDecoderInit(&sweep.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    sweep.now.on_tier0_frame = is_osr(code);
    sweep.body = sweep.now;

    VECTOR(struct frame_row) rows = {0};
    struct instruction instruction = {0};
    while (decode(&sweep, sweep.next, &instruction)) {
        if (sweep.unreached && starts_prologue(&instruction))
            sweep.now = sweep.body = (struct frame_row){.base = FRAME_BY_SP, .in_funclet = true};
        sweep.now.offset = sweep.next;
        if (!rows.count || rows_differ(&vector_last(&rows), &sweep.now))
            vector_push(&rows, sweep.now);
        sweep.next += instruction.decoded.length;
        follow(&sweep, &instruction);
    }
    vector_push(&rows, (struct frame_row){.offset = sweep.next, .base = FRAME_UNKNOWN});

    size_t size = rows.count * sizeof *rows.items;
    struct frame_rows *kept = arena_allocate(&code->arena, sizeof *kept + size);
    kept->count = rows.count;
    memcpy(kept->rows, rows.items, size);
    vector_free(&rows);
    return kept;
}

const struct frame_row *dotnet_frame_row(struct code *code, uint32_t offset)
{
    if (!code->detail)
        code->detail = find_rows(code);
    const struct frame_rows *all = code->detail;
    return &all->rows[search_count_up_to(all->rows + 1, all->count - 1, offset, offset)];
}

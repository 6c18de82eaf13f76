#include "runtime/node/way_out.h"

#include <Zydis/Zydis.h>

#include "base/map.h"
#include "runtime/node/label.h"

#define WORD_SIZE 8
#define INSTRUCTION_LIMIT 4096
#define WINDOW_BYTES 1024
#define PUSHED_LIMIT 8
#define STACK_LIMIT 65536
/* No call of a Liftoff function that makes its own frame ends this early. */
#define FRAME_SETUP_END_MOST 16

/* One way through the instructions. A value is described by where it was at the start. */
struct path {
    uint64_t address;
    struct way_out registers[X86_PC];
    struct way_out pushed[PUSHED_LIMIT]; /* the newest is at `depth - 1`, modulo the limit */
    uint32_t depth;                      /* words that this path has pushed */
    uint32_t forgotten;                  /* how many of the oldest `pushed` no longer has */
    uint32_t popped;                     /* bytes of the first stack that it has taken */
    bool sp_lost;                        /* below `pushed`, nothing is known */
    bool in_switch;
};

struct search {
    const struct binary *binary;
    const struct code *code;
    ZydisDecoder decoder;
    VECTOR(struct path) waiting;
    struct map visited;
    struct way_out answer;
    bool needs_frame;
    /* Of the binary, so that not every instruction costs a system call. */
    uint8_t window[WINDOW_BYTES];
    uint64_t window_start;
    size_t window_size;
};

struct instruction {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static const struct way_out unknown = {.kind = WAY_OUT_UNKNOWN};
static const struct way_out linked = {.kind = WAY_OUT_LINKED};

static bool decode(struct search *search, uint64_t address, struct instruction *instruction)
{
    const uint8_t *bytes = search->window;
    size_t size = 0;
    if (search->binary) {
        if (address < search->window_start ||
            address - search->window_start + ZYDIS_MAX_INSTRUCTION_LENGTH > search->window_size) {
            search->window_start = address;
            search->window_size =
                binary_read(search->binary, address, search->window, WINDOW_BYTES);
        }
        bytes += address - search->window_start;
        size = search->window_size - (address - search->window_start);
    } else if (address < search->code->size) {
        bytes = search->code->bytes + address;
        size = search->code->size - address;
    }
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&search->decoder, bytes, size, &instruction->is,
                                               instruction->operands));
}

/* X86_PC unless the operand is a general register. */
static unsigned register_of(const ZydisDecodedOperand *operand)
{
    static const uint8_t numbers[] = {X86_AX,  X86_CX,  X86_DX,  X86_BX, X86_SP,  X86_BP,
                                      X86_SI,  X86_DI,  X86_R8,  X86_R9, X86_R10, X86_R11,
                                      X86_R12, X86_R13, X86_R14, X86_R15};
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return X86_PC;
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    unsigned index = whole - ZYDIS_REGISTER_RAX;
    return index < COUNT_OF(numbers) ? numbers[index] : X86_PC;
}

static void push(struct path *path, struct way_out value)
{
    path->pushed[path->depth++ % PUSHED_LIMIT] = value;
    if (path->depth - path->forgotten > PUSHED_LIMIT)
        path->forgotten++;
}

static struct way_out pop(struct path *path)
{
    if (path->depth > path->forgotten)
        return path->pushed[--path->depth % PUSHED_LIMIT];
    if (path->depth) {
        path->forgotten = --path->depth;
        return unknown;
    }
    path->popped += WORD_SIZE;
    return path->sp_lost ? unknown : (struct way_out){WAY_OUT_STACK, path->popped - WORD_SIZE};
}

static void lose_sp(struct path *path)
{
    path->sp_lost = true;
    path->depth = path->forgotten = 0;
}

static void move_sp(struct path *path, int64_t bytes)
{
    if (bytes % WORD_SIZE || bytes > STACK_LIMIT || bytes < -STACK_LIMIT) {
        lose_sp(path);
        return;
    }
    for (; bytes > 0; bytes -= WORD_SIZE)
        pop(path);
    for (; bytes < 0; bytes += WORD_SIZE)
        push(path, unknown);
}

/* Always false: the path ends here. */
static bool conclude(struct search *search, struct way_out answer)
{
    search->answer = answer;
    return false;
}

static bool write_sp(struct search *search, struct path *path, const struct instruction *next)
{
    const ZydisDecodedOperand *source = &next->operands[1];
    ZydisMnemonic mnemonic = next->is.mnemonic;
    bool constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if ((mnemonic == ZYDIS_MNEMONIC_MOV && register_of(source) == X86_BP) ||
        (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.base == ZYDIS_REGISTER_RBP))
        return conclude(search, linked);
    if (constant && mnemonic == ZYDIS_MNEMONIC_ADD)
        move_sp(path, source->imm.value.s);
    else if (constant && mnemonic == ZYDIS_MNEMONIC_SUB)
        move_sp(path, -source->imm.value.s);
    else
        lose_sp(path);
    return true;
}

/* Making a frame proves that there is none yet, and taking one down that there is. */
static bool write_bp(struct search *search, struct path *path, const struct instruction *next)
{
    if (next->is.mnemonic != ZYDIS_MNEMONIC_MOV || register_of(&next->operands[1]) != X86_SP)
        return conclude(search, linked);
    pop(path);
    return conclude(search, pop(path));
}

static bool write_registers(struct search *search, struct path *path,
                            const struct instruction *next, struct way_out value)
{
    bool is_pop = next->is.mnemonic == ZYDIS_MNEMONIC_POP;
    for (unsigned index = 0; index < (is_pop ? 1 : next->is.operand_count); index++) {
        unsigned target = register_of(&next->operands[index]);
        if (target == X86_PC || !(next->operands[index].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (target == X86_BP)
            return write_bp(search, path, next);
        if (target == X86_SP)
            return write_sp(search, path, next);
        path->registers[target] = value;
    }
    return true;
}

static struct way_out peek(struct path path, int64_t offset)
{
    if (offset < 0 || offset > PUSHED_LIMIT * (int64_t)WORD_SIZE)
        return unknown;
    move_sp(&path, offset);
    return pop(&path);
}

static struct way_out value_of(const struct path *path, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP &&
        operand->mem.index == ZYDIS_REGISTER_NONE)
        return peek(*path, operand->mem.disp.value);
    unsigned source = register_of(operand);
    return source == X86_PC ? unknown : path->registers[source];
}

static bool jump_indirectly(struct search *search, struct path *path,
                            const ZydisDecodedOperand *target)
{
    bool through_table =
        target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.index != ZYDIS_REGISTER_NONE;
    bool backtracks = search->code && search->code->kind == NODE_REGEXP;
    if (backtracks || (search->code && (path->in_switch || through_table))) {
        search->needs_frame = true;
        return false;
    }
    return conclude(search, path->in_switch ? unknown : pop(path));
}

static bool branch(struct search *search, struct path *path, const struct instruction *next)
{
    const ZydisDecodedOperand *target = &next->operands[0];
    bool always = next->is.mnemonic == ZYDIS_MNEMONIC_JMP;
    if (target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return jump_indirectly(search, path, target);
    struct path taken = *path;
    taken.address += target->imm.value.s;
    if (search->code && taken.address >= search->code->size)
        return !always || conclude(search, pop(path));
    if (always)
        *path = taken;
    else
        vector_push(&search->waiting, taken);
    return true;
}

/*
 * A builtin may call the write barrier without a frame, which keeps sp. Compiled code has a frame
 * when it calls, unless the callee is to make it: a Liftoff function may start with such a call.
 */
static bool call(struct search *search, struct path *path)
{
    search->needs_frame = true;
    if (search->binary)
        return true;
    bool makes_frame = search->code->tier == TIER_BASELINE && path->address <= FRAME_SETUP_END_MOST;
    return conclude(search, makes_frame ? pop(path) : linked);
}

/* False where the path ends, with or without an answer. */
static bool follow(struct search *search, struct path *path, const struct instruction *next)
{
    const ZydisDecodedOperand *operands = next->operands;
    if (next->is.meta.category == ZYDIS_CATEGORY_COND_BR || next->is.mnemonic == ZYDIS_MNEMONIC_JMP)
        return branch(search, path, next);
    switch (next->is.mnemonic) {
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return false;
    case ZYDIS_MNEMONIC_RET:
        return conclude(search, pop(path));
    case ZYDIS_MNEMONIC_LEAVE:
        return conclude(search, linked);
    case ZYDIS_MNEMONIC_CALL:
        return call(search, path);
    case ZYDIS_MNEMONIC_PUSH:
        push(path, value_of(path, &operands[0]));
        return true;
    case ZYDIS_MNEMONIC_POP:
        return write_registers(search, path, next, pop(path));
    case ZYDIS_MNEMONIC_MOV:
        return write_registers(search, path, next, value_of(path, &operands[1]));
    case ZYDIS_MNEMONIC_LEA:
        /* The address of a jump table: the indirect jump that follows is no tail call. */
        path->in_switch |= operands[1].mem.base == ZYDIS_REGISTER_RIP;
        return write_registers(search, path, next, unknown);
    default:
        return write_registers(search, path, next, unknown);
    }
}

/* A path that still knows its stack may succeed where one that had lost it failed. */
static bool visit(struct search *search, const struct path *path)
{
    uint64_t key = path->address << 1 | path->sp_lost;
    if (search->visited.count >= INSTRUCTION_LIMIT || map_get(&search->visited, key))
        return false;
    map_put(&search->visited, key, true);
    return true;
}

static void follow_to_its_end(struct search *search, struct path path)
{
    struct instruction next;
    while (visit(search, &path) && decode(search, path.address, &next)) {
        path.address += next.is.length;
        if (!follow(search, &path, &next))
            return;
    }
}

static struct way_out search_from(struct search *search, uint64_t address)
{
    struct path first = {.address = address};
    for (unsigned number = 0; number < X86_PC; number++)
        first.registers[number] = (struct way_out){WAY_OUT_REGISTER, number};
    ZydisDecoderInit(&search->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    search->answer = unknown;
    vector_push(&search->waiting, first);
    while (search->waiting.count && search->answer.kind == WAY_OUT_UNKNOWN)
        follow_to_its_end(search, search->waiting.items[--search->waiting.count]);
    vector_free(&search->waiting);
    map_free(&search->visited);
    /* No path took the frame down, but a call needs one, and so does a function's switch. */
    return search->answer.kind == WAY_OUT_UNKNOWN && search->needs_frame ? linked : search->answer;
}

struct way_out way_out_of_builtin(const struct binary *binary, uint64_t address)
{
    return search_from(&(struct search){.binary = binary}, address);
}

struct way_out way_out_of_compiled(const struct code *code, uint32_t offset)
{
    return search_from(&(struct search){.code = code}, offset);
}

/*
 * Compiles a hot function, an instruction at a time. Small callees are inlined, and what the
 * interpreter never ran goes into a piece of its own.
 */
#include "pebble.h"
#include "x86.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_INLINED = 12, /* instructions of one callee */
    MOST_LINES = MOST_INSTRUCTIONS * MOST_INLINED + 1,
    PIECE_SIZE = MOST_LINES * 64, /* no instruction takes more; untouched pages cost nothing */
    CODE_SIZE = PIECES * PIECE_SIZE,
    FRAME_SLOTS = 2 * MOST_SLOTS, /* the function's own, and those of an inlined callee */
};

/* Machine code, and where in the script each part of it came from. */
struct piece {
    struct assembler out;
    struct jitsight_line lines[MOST_LINES];
    size_t line_count;
    struct jitsight_inline inlines[MOST_INSTRUCTIONS];
    size_t inline_count;
};

struct jump {
    uint8_t *end;
    int64_t target; /* an instruction */
};

struct compiler {
    struct function *function;
    struct piece pieces[PIECES];
    uint8_t *addresses[MOST_INSTRUCTIONS];
    struct jump jumps[2 * MOST_INSTRUCTIONS];
    int jump_count;
};

/* What is emitted next comes from this line, of the function itself or of an inlined call. */
static void note_line(struct piece *piece, uint32_t line, uint32_t inlined)
{
    piece->lines[piece->line_count++] = (struct jitsight_line){piece->out.size, line, inlined};
}

static uint32_t note_inline(struct piece *piece, const struct function *callee, uint32_t call_line)
{
    piece->inlines[piece->inline_count++] =
        (struct jitsight_inline){.function = &callee->identity, .call_line = call_line};
    return piece->inline_count;
}

static bool is_straight(const struct instruction *instruction)
{
    return instruction->operation < OP_JUMP;
}

/* Only a few instructions that neither jump nor call, and then a return. */
static bool can_inline(const struct function *callee)
{
    int at = 0;
    while (at < callee->instruction_count && is_straight(&callee->instructions[at]))
        at++;
    return at < callee->instruction_count && at < MOST_INLINED && !callee->stays_interpreted &&
           callee->instructions[at].operation == OP_RETURN;
}

/* `base` is the slot at which the instruction's frame starts. */
static void emit_straight(struct assembler *out, const struct instruction *instruction, int base)
{
    int slot = base + instruction->slot;
    if (instruction->operation == OP_CONSTANT)
        x86_constant(out, slot, instruction->operand);
    else if (instruction->operation == OP_COPY)
        x86_copy(out, slot, base + (int)instruction->operand);
    else
        x86_arithmetic(out, instruction->operation, slot);
}

/* The arguments already lie where the callee's frame would have them. */
static void emit_inlined(struct piece *piece, const struct instruction *call,
                         const struct function *callee)
{
    uint32_t inlined = note_inline(piece, callee, call->line);
    const struct instruction *instruction = callee->instructions;
    for (; is_straight(instruction); instruction++) {
        note_line(piece, instruction->line, inlined);
        emit_straight(&piece->out, instruction, call->slot);
    }
    note_line(piece, instruction->line, inlined);
    x86_copy(&piece->out, call->slot, call->slot + instruction->slot);
}

static void add_jump(struct compiler *compiler, uint8_t *end, int64_t target)
{
    struct jump *jump = &compiler->jumps[compiler->jump_count++];
    jump->end = end;
    jump->target = target;
}

static void emit_instruction(struct compiler *compiler, struct piece *piece,
                             const struct instruction *instruction)
{
    const struct function *functions = compiler->function->vm->functions;
    int64_t operand = instruction->operand;
    if (instruction->operation == OP_CALL && can_inline(&functions[operand])) {
        emit_inlined(piece, instruction, &functions[operand]);
        return;
    }
    note_line(piece, instruction->line, 0);
    switch (instruction->operation) {
    case OP_JUMP:
        add_jump(compiler, x86_jump(&piece->out), operand);
        break;
    case OP_JUMP_UNLESS:
        add_jump(compiler, x86_jump_unless(&piece->out, instruction->slot), operand);
        break;
    case OP_CALL:
        x86_call(&piece->out, instruction->slot, &functions[operand]);
        break;
    case OP_RETURN:
        x86_return(&piece->out, instruction->slot);
        break;
    default:
        emit_straight(&piece->out, instruction, 0);
    }
}

static void emit_function(struct compiler *compiler)
{
    const struct function *function = compiler->function;
    struct piece *piece = &compiler->pieces[HOT];
    note_line(piece, function->identity.line, 0);
    x86_enter(&piece->out, FRAME_SLOTS, function->parameter_count);
    bool falls_through = true;
    for (int at = 0; at < function->instruction_count; at++) {
        const struct instruction *instruction = &function->instructions[at];
        struct piece *home = &compiler->pieces[instruction->has_run ? HOT : COLD];
        if (home != piece && falls_through)
            add_jump(compiler, x86_jump(&piece->out), at);
        piece = home;
        compiler->addresses[at] = piece->out.start + piece->out.size;
        emit_instruction(compiler, piece, instruction);
        falls_through = instruction->operation != OP_JUMP && instruction->operation != OP_RETURN;
    }
    for (int at = 0; at < compiler->jump_count; at++)
        x86_aim(compiler->jumps[at].end, compiler->addresses[compiler->jumps[at].target]);
}

/* Tells the profiler of one piece. It copies all of this. */
static jitsight_code_id announce(const struct function *function, const struct piece *piece,
                                 uint32_t flags)
{
    return jitsight_code_load(&(struct jitsight_code){
        .size = sizeof(struct jitsight_code),
        .function = &function->identity,
        .address = piece->out.start,
        .code_size = piece->out.size,
        .tier = JITSIGHT_TIER_BASELINE,
        .unwind = JITSIGHT_UNWIND_FRAME_POINTER,
        .flags = flags,
        .lines = piece->lines,
        .line_count = piece->line_count,
        .inlines = piece->inlines,
        .inline_count = piece->inline_count,
    });
}

static void count_code(struct vm *vm, int64_t change)
{
    vm->code_bytes += change;
    jitsight_counter_set("machine code", "bytes", vm->code_bytes);
}

void compiler_compile(struct function *function)
{
    JITSIGHT_SCOPE("compile", JITSIGHT_TIER_COMPILER);
    uint64_t start = jitsight_now();

    struct compiler *compiler = calloc(1, sizeof *compiler);
    uint8_t *code =
        mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!compiler || code == MAP_FAILED)
        vm_fail("out of memory");
    struct piece *hot = &compiler->pieces[HOT], *cold = &compiler->pieces[COLD];
    compiler->function = function;
    hot->out.start = code;
    cold->out.start = code + PIECE_SIZE;
    emit_function(compiler);
    if (mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC) != 0)
        vm_fail("cannot make code executable: %s", strerror(errno));

    function->pieces[HOT] = announce(function, hot, 0);
    if (cold->out.size > 0)
        function->pieces[COLD] = announce(function, cold, JITSIGHT_CODE_PIECE);
    function->code = code;
    function->entry = (entry_point *)code;

    count_code(function->vm, hot->out.size + cold->out.size);
    free(compiler);
    jitsight_mark(&(struct jitsight_marker){
        .size = sizeof(struct jitsight_marker),
        .name = "compile",
        .category = "jit",
        .text = function->name,
        .start = start,
    });
}

void compiler_discard(struct function *function)
{
    for (int piece = 0; piece < PIECES; piece++) {
        if (function->pieces[piece])
            jitsight_code_unload(function->pieces[piece]);
    }
    munmap(function->code, CODE_SIZE);
}

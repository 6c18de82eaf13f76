#include "unwind/expression.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "unwind/problems.h"
#include "unwind/stack_reader.h"

#define DEPTH_LIMIT 32
#define OPERATION_LIMIT 256

/* A failure of any kind fails the cursor. */
struct machine {
    struct walk *walk;
    struct cursor in;
    uint64_t values[DEPTH_LIMIT];
    size_t depth;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == DEPTH_LIMIT)
        cursor_fail(&machine->in);
    else
        machine->values[machine->depth++] =
            machine->walk->process->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct machine *machine, size_t below_top)
{
    if (below_top < machine->depth)
        return machine->values[machine->depth - 1 - below_top];
    cursor_fail(&machine->in);
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return value;
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
    return machine->walk->process->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static void push_register(struct machine *machine, uint64_t dwarf_number)
{
    const struct registers *registers = &machine->walk->registers;
    unsigned number = x86_register_from_dwarf(dwarf_number, machine->walk->process->word_size);
    uint64_t offset = cursor_signed_varint(&machine->in);
    if (registers_has(registers, number))
        push(machine, registers->value[number] + offset);
    else
        cursor_fail(&machine->in);
}

static bool read_word(struct walk *walk, uint64_t address, uint64_t *word)
{
    if (!is_in_red_zone(walk->stack->copy.start, address))
        return walk_read(walk, address, word);
    walk_fail(walk, &problem_red_zone);
    return false;
}

static void dereference(struct machine *machine, unsigned size)
{
    uint64_t word = 0;
    if (machine->depth == 0 || !read_word(machine->walk, pop(machine), &word))
        cursor_fail(&machine->in);
    push(machine, size < sizeof word ? word & ((UINT64_C(1) << 8 * size) - 1) : word);
}

static uint64_t divide(int64_t a, int64_t b)
{
    /* The lowest number over -1 would trap. */
    if (b == -1)
        return -(uint64_t)a;
    return b ? a / b : 0;
}

static bool calculate(const struct machine *machine, uint8_t operation, uint64_t a, uint64_t b,
                      uint64_t *result)
{
    int64_t signed_a = as_signed(machine, a);
    int64_t signed_b = as_signed(machine, b);
    // clang-format off
    switch (operation) {
    case DW_OP_and:   *result = a & b; return true;
    case DW_OP_or:    *result = a | b; return true;
    case DW_OP_xor:   *result = a ^ b; return true;
    case DW_OP_plus:  *result = a + b; return true;
    case DW_OP_minus: *result = a - b; return true;
    case DW_OP_mul:   *result = a * b; return true;
    case DW_OP_div:   *result = divide(signed_a, signed_b); return b != 0;
    case DW_OP_mod:   *result = b ? a % b : 0; return b != 0;
    case DW_OP_shl:   *result = b < 64 ? a << b : 0; return true;
    case DW_OP_shr:   *result = b < 64 ? a >> b : 0; return true;
    case DW_OP_shra:  *result = signed_a >> MIN(b, 63); return true;
    case DW_OP_eq:    *result = a == b; return true;
    case DW_OP_ne:    *result = a != b; return true;
    case DW_OP_lt:    *result = signed_a < signed_b; return true;
    case DW_OP_le:    *result = signed_a <= signed_b; return true;
    case DW_OP_gt:    *result = signed_a > signed_b; return true;
    case DW_OP_ge:    *result = signed_a >= signed_b; return true;
    default:          return false;
    }
    // clang-format on
}

static bool read_constant(struct cursor *in, uint8_t operation, uint64_t *value)
{
    // clang-format off
    switch (operation) {
    case DW_OP_const1u: *value = cursor_u8(in); return true;
    case DW_OP_const1s: *value = (int64_t)(cursor_u8(in) ^ 0x80) - 0x80; return true;
    case DW_OP_const2u: *value = cursor_u16(in); return true;
    case DW_OP_const2s: *value = (int16_t)cursor_u16(in); return true;
    case DW_OP_const4u: *value = cursor_u32(in); return true;
    case DW_OP_const4s: *value = (int32_t)cursor_u32(in); return true;
    case DW_OP_const8u:
    case DW_OP_const8s: *value = cursor_u64(in); return true;
    case DW_OP_constu:  *value = cursor_varint(in); return true;
    case DW_OP_consts:  *value = cursor_signed_varint(in); return true;
    default:
        *value = operation - DW_OP_lit0;
        return operation >= DW_OP_lit0 && operation <= DW_OP_lit31;
    }
    // clang-format on
}

static void branch(struct machine *machine, const struct cfi_rule *rule, bool taken)
{
    int16_t distance = (int16_t)cursor_u16(&machine->in);
    if (!taken || machine->in.failed)
        return;
    size_t target = rule->expression_size - machine->in.left + distance;
    machine->in = cursor_over(rule->expression, rule->expression_size);
    cursor_skip(&machine->in, target);
}

static void combine(struct machine *machine, uint8_t operation)
{
    uint64_t b = pop(machine);
    uint64_t a = pop(machine);
    uint64_t result = a;
    if (operation == DW_OP_swap)
        push(machine, b);
    else if (!calculate(machine, operation, a, b, &result))
        cursor_fail(&machine->in);
    push(machine, result);
}

static void rotate(struct machine *machine)
{
    uint64_t top = pop(machine);
    uint64_t second = pop(machine);
    uint64_t third = pop(machine);
    push(machine, top);
    push(machine, third);
    push(machine, second);
}

static void drop_sign(struct machine *machine)
{
    uint64_t value = pop(machine);
    push(machine, as_signed(machine, value) < 0 ? -value : value);
}

static void operate(struct machine *machine, const struct cfi_rule *rule, uint64_t bias)
{
    struct cursor *in = &machine->in;
    unsigned word_size = machine->walk->process->word_size;
    uint8_t operation = cursor_u8(in);
    uint64_t constant;
    // clang-format off
    switch (operation) {
    case DW_OP_nop:         break;
    case DW_OP_addr:        push(machine, cursor_unsigned(in, word_size) + bias); break;
    case DW_OP_bregx:       push_register(machine, cursor_varint(in)); break;
    case DW_OP_deref:       dereference(machine, word_size); break;
    case DW_OP_deref_size:  dereference(machine, cursor_u8(in)); break;
    case DW_OP_dup:         push(machine, peek(machine, 0)); break;
    case DW_OP_over:        push(machine, peek(machine, 1)); break;
    case DW_OP_pick:        push(machine, peek(machine, cursor_u8(in))); break;
    case DW_OP_drop:        pop(machine); break;
    case DW_OP_rot:         rotate(machine); break;
    case DW_OP_abs:         drop_sign(machine); break;
    case DW_OP_neg:         push(machine, -pop(machine)); break;
    case DW_OP_not:         push(machine, ~pop(machine)); break;
    case DW_OP_plus_uconst: constant = cursor_varint(in); push(machine, pop(machine) + constant); break;
    case DW_OP_skip:        branch(machine, rule, true); break;
    case DW_OP_bra:         branch(machine, rule, pop(machine) != 0); break;
    // clang-format on
    default:
        if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
            push_register(machine, operation - DW_OP_breg0);
        else if (read_constant(in, operation, &constant))
            push(machine, constant);
        else
            combine(machine, operation);
    }
}

bool expression_evaluate(struct walk *walk, const struct cfi_rule *rule, uint64_t bias,
                         const uint64_t *cfa, uint64_t *result)
{
    struct machine machine = {.walk = walk,
                              .in = cursor_over(rule->expression, rule->expression_size)};
    if (cfa)
        push(&machine, *cfa);
    for (size_t count = 0; machine.in.left; count++) {
        if (count == OPERATION_LIMIT)
            return false;
        operate(&machine, rule, bias);
    }
    *result = pop(&machine);
    return !machine.in.failed;
}

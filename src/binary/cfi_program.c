/* The call frame instructions: DWARF 5, section 6.4.2. */
#include <dwarf.h>

#include "binary/cfi_entry.h"

#define REMEMBERED_LIMIT 16
#define SHORT_OPERATION 0xc0
#define SHORT_OPERAND 0x3f

struct machine {
    const struct cfi_section *section;
    const struct cfi_entry *entry;
    struct cursor in;
    uint64_t location;
    struct cfi_row *row;
    struct cfi_row initial;
    struct cfi_row *remembered;
    size_t remembered_count;
};

static unsigned column_of(const struct machine *machine, uint64_t number)
{
    if (number == machine->entry->return_column)
        return X86_PC;
    unsigned column = x86_register_from_dwarf(number, machine->section->word_size);
    return column == X86_PC ? X86_REGISTER_COUNT : column;
}

static void set_rule(struct machine *machine, uint64_t number, struct cfi_rule rule)
{
    unsigned column = column_of(machine, number);
    if (column < X86_REGISTER_COUNT)
        machine->row->registers[column] = rule;
}

static void restore_rule(struct machine *machine, uint64_t number)
{
    unsigned column = column_of(machine, number);
    if (column < X86_REGISTER_COUNT)
        machine->row->registers[column] = machine->initial.registers[column];
}

static int32_t scale(struct machine *machine, uint64_t value, int64_t factor)
{
    int64_t offset = (int64_t)(value * (uint64_t)factor);
    /* In 32-bit code, offsets wrap as addresses do. */
    if (offset != (int32_t)offset && machine->section->word_size == 8)
        cursor_fail(&machine->in);
    return (int32_t)offset;
}

static struct cfi_rule offset_rule(struct machine *machine, uint8_t kind, uint64_t factored)
{
    return (struct cfi_rule){.kind = kind,
                             .offset = scale(machine, factored, machine->entry->data_factor)};
}

static struct cfi_rule read_expression(struct machine *machine, uint8_t kind)
{
    uint64_t size = cursor_varint(&machine->in);
    if (size > UINT16_MAX)
        cursor_fail(&machine->in);
    return (struct cfi_rule){
        .kind = kind, .expression_size = size, .expression = cursor_bytes(&machine->in, size)};
}

static uint8_t read_register(struct machine *machine)
{
    return x86_register_from_dwarf(cursor_varint(&machine->in), machine->section->word_size);
}

/* The operands that follow the register's number. */
static struct cfi_rule read_rule(struct machine *machine, uint8_t operation)
{
    struct cursor *in = &machine->in;
    switch (operation) {
    case DW_CFA_offset_extended:
        return offset_rule(machine, CFI_AT_OFFSET, cursor_varint(in));
    case DW_CFA_offset_extended_sf:
        return offset_rule(machine, CFI_AT_OFFSET, cursor_signed_varint(in));
    case DW_CFA_GNU_negative_offset_extended:
        return offset_rule(machine, CFI_AT_OFFSET, -cursor_varint(in));
    case DW_CFA_val_offset:
        return offset_rule(machine, CFI_IS_OFFSET, cursor_varint(in));
    case DW_CFA_val_offset_sf:
        return offset_rule(machine, CFI_IS_OFFSET, cursor_signed_varint(in));
    case DW_CFA_expression:
        return read_expression(machine, CFI_AT_EXPRESSION);
    case DW_CFA_val_expression:
        return read_expression(machine, CFI_IS_EXPRESSION);
    case DW_CFA_register:
        /* The base may be X86_REGISTER_COUNT: saved, but where we cannot follow. */
        return (struct cfi_rule){.kind = CFI_IS_REGISTER, .base = read_register(machine)};
    case DW_CFA_undefined:
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    case DW_CFA_same_value:
        return (struct cfi_rule){.kind = CFI_SAME};
    default:
        cursor_fail(in);
        return (struct cfi_rule){0};
    }
}

/* An expression leaves the register and offset alone: hand-written code returns to them. */
static void define_cfa(struct machine *machine, uint8_t operation)
{
    struct cfi_rule *cfa = &machine->row->cfa;
    if (operation == DW_CFA_def_cfa_expression) {
        struct cfi_rule rule = read_expression(machine, CFI_IS_EXPRESSION);
        rule.base = cfa->base;
        rule.offset = cfa->offset;
        *cfa = rule;
    }
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf ||
        operation == DW_CFA_def_cfa_register)
        *cfa = (struct cfi_rule){
            .kind = CFI_IS_REGISTER, .base = read_register(machine), .offset = cfa->offset};
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset)
        cfa->offset = scale(machine, cursor_varint(&machine->in), 1);
    if (operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_offset_sf)
        cfa->offset =
            scale(machine, cursor_signed_varint(&machine->in), machine->entry->data_factor);
}

static void run_long_operation(struct machine *machine, uint8_t operation)
{
    struct cursor *in = &machine->in;
    switch (operation) {
    case DW_CFA_nop:
        break;
    case DW_CFA_GNU_args_size: /* matters only to landing pads */
        cursor_varint(in);
        break;
    case DW_CFA_set_loc:
        machine->location =
            cfi_read_pointer(machine->section, in, machine->entry->pointer_encoding);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location += cursor_unsigned(in, 1U << (operation - DW_CFA_advance_loc1)) *
                             machine->entry->code_factor;
        break;
    case DW_CFA_restore_extended:
        restore_rule(machine, cursor_varint(in));
        break;
    case DW_CFA_remember_state:
        if (machine->remembered_count < REMEMBERED_LIMIT)
            machine->remembered[machine->remembered_count++] = *machine->row;
        else
            cursor_fail(in);
        break;
    case DW_CFA_restore_state:
        if (machine->remembered_count)
            *machine->row = machine->remembered[--machine->remembered_count];
        else
            cursor_fail(in);
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_def_cfa_expression:
        define_cfa(machine, operation);
        break;
    default: {
        uint64_t number = cursor_varint(in);
        set_rule(machine, number, read_rule(machine, operation));
    }
    }
}

static bool run_until(struct machine *machine, struct cursor instructions, uint64_t address)
{
    machine->in = instructions;
    while (machine->in.left && machine->location <= address) {
        uint8_t byte = cursor_u8(&machine->in);
        uint8_t operation = byte & SHORT_OPERATION;
        uint8_t operand = byte & SHORT_OPERAND;
        if (operation == DW_CFA_advance_loc)
            machine->location += operand * machine->entry->code_factor;
        else if (operation == DW_CFA_offset)
            set_rule(machine, operand, read_rule(machine, DW_CFA_offset_extended));
        else if (operation == DW_CFA_restore)
            restore_rule(machine, operand);
        else
            run_long_operation(machine, byte);
    }
    return !machine->in.failed;
}

/* Makes sure that each rule names a register that exists, so that users may index by it. */
static bool settle_row(struct cfi_row *row)
{
    for (unsigned column = 0; column < X86_REGISTER_COUNT; column++) {
        struct cfi_rule *rule = &row->registers[column];
        if (rule->kind != CFI_IS_REGISTER || rule->base < X86_REGISTER_COUNT)
            continue;
        if (column == X86_PC)
            return false; /* "undefined" would pass for the outermost frame */
        *rule = (struct cfi_rule){.kind = CFI_UNDEFINED};
    }
    if (row->cfa.kind != CFI_IS_EXPRESSION)
        return row->cfa.kind == CFI_IS_REGISTER && row->cfa.base < X86_REGISTER_COUNT;
    row->cfa.base = 0;
    row->cfa.offset = 0;
    return true;
}

bool cfi_entry_run(const struct cfi_section *section, const struct cfi_entry *entry,
                   uint64_t address, struct cfi_row *row)
{
    struct cfi_row remembered[REMEMBERED_LIMIT];
    struct machine machine = {.section = section,
                              .entry = entry,
                              .location = entry->start,
                              .row = row,
                              .remembered = remembered};
    *row = (struct cfi_row){.is_signal_frame = entry->is_signal_frame,
                            .function_start = entry->start,
                            .function_end = entry->start + entry->size};
    if (!run_until(&machine, entry->common_instructions, address))
        return false;
    machine.initial = *row;
    return run_until(&machine, entry->instructions, address) && settle_row(row);
}

#include "support.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include "binary/binary_parts.h"

#define ADDRESSES 20000
#define TABLE_ADDRESS 0x2000
#define CODE_ADDRESS 0x1000

static void check_cfa(const struct cfi_rule *rule, Dwarf_Frame *frame, unsigned word_size)
{
    Dwarf_Op *operations;
    size_t count;
    assert_int_equal(dwarf_frame_cfa(frame, &operations, &count), 0);
    if (rule->kind == CFI_IS_EXPRESSION) {
        assert_int_equal(rule->expression[0], operations[0].atom);
        return;
    }
    assert_int_equal(operations[0].atom, DW_OP_bregx);
    assert_int_equal(rule->base, x86_register_from_dwarf(operations[0].number, word_size));
    assert_int_equal(rule->offset, (int32_t)operations[0].number2);
}

static void check_register(const struct cfi_row *row, Dwarf_Frame *frame, int number,
                           unsigned word_size)
{
    unsigned column = x86_register_from_dwarf(number, word_size);
    const struct cfi_rule *rule = &row->registers[column];
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, room, &operations, &count), 0);
    if (rule->kind == CFI_SAME || rule->kind == CFI_UNDEFINED) {
        /* libdw fills in the ABI's rule for the stack pointer. */
        assert_true(count == 0 || column == X86_SP);
        return;
    }
    assert_true(count > 0);
    bool is_value = operations[count - 1].atom == DW_OP_stack_value;
    if (rule->kind == CFI_IS_REGISTER) {
        assert_int_equal(operations[0].atom, DW_OP_regx);
        assert_int_equal(rule->base, x86_register_from_dwarf(operations[0].number, word_size));
    } else if (rule->kind == CFI_AT_OFFSET || rule->kind == CFI_IS_OFFSET) {
        assert_int_equal(is_value, rule->kind == CFI_IS_OFFSET);
        assert_int_equal(rule->offset, count - is_value > 1 ? (int32_t)operations[1].number : 0);
    } else {
        assert_int_equal(is_value, rule->kind == CFI_IS_EXPRESSION);
        assert_int_equal(rule->expression[0], operations[1].atom);
    }
}

static bool check_address(struct binary *binary, Dwarf_CFI *tables[2], uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    struct cfi_row row;
    bool found = dwarf_cfi_addrframe(tables[0], address, &frame) == 0 ||
                 dwarf_cfi_addrframe(tables[1], address, &frame) == 0;
    assert_int_equal(binary_unwind_row(binary, address, &row), found);
    if (!found)
        return false;
    bool is_signal_frame;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    assert_int_equal(row.is_signal_frame, is_signal_frame);
    assert_in_range(address, row.function_start, row.function_end - 1);
    check_cfa(&row.cfa, frame, binary_info(binary)->word_size);
    for (int number = 0; number <= return_column; number++)
        check_register(&row, frame, number, binary_info(binary)->word_size);
    return true;
}

static void rows_agree_with_libdw(void **state)
{
    struct binary *binary = open_binary(*state);
    AUTO_CLOSE int descriptor = open(*state, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_CFI *tables[] = {dwarf_getcfi_elf(elf), dwarf_getcfi(dwarf)};
    const struct elf_section *text = elf_file_section(binary_location(binary)->file, ".text");
    uint64_t step = text->size / ADDRESSES / 4 + 1;
    size_t found = 0;
    for (uint64_t at = 0; at < text->size; at += step)
        found += check_address(binary, tables, text->address + at);
    assert_true(found > text->size / step / 4);
    dwarf_cfi_end(tables[0]);
    dwarf_end(dwarf);
    elf_end(elf);
    binary_release(binary);
}

/* A JIT's table of one function of 0x100 bytes. At its start, CFA = SP + 8 and PC is at CFA - 8. */
static struct cfi_table *table_of(const uint8_t *instructions, size_t size)
{
    static const char common[] = "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b"
                                 "\x0c\x07\x08\x90\x01\0\0";
    uint32_t common_size = sizeof common - 1;
    uint32_t entry[] = {13 + size, common_size + 4, CODE_ADDRESS - TABLE_ADDRESS - common_size - 8,
                        0x100};
    CLEANUP(buffer_free) struct buffer bytes = {0};
    buffer_add(&bytes, common, common_size);
    buffer_add(&bytes, entry, sizeof entry);
    buffer_add_byte(&bytes, 0);
    buffer_add(&bytes, instructions, size);
    return cfi_table_from_eh_frame(bytes.bytes, bytes.size, TABLE_ADDRESS, 8);
}

static void assert_rule(struct cfi_rule rule, int kind, int offset)
{
    assert_int_equal(rule.kind, kind);
    assert_int_equal(rule.offset, offset);
}

static void rare_instructions_are_followed(void **state)
{
    (void)state;
    /* clang-format off */
    static const uint8_t instructions[] = {
        DW_CFA_def_cfa_sf, X86_BP, 0x7e,
        DW_CFA_GNU_args_size, 32,
        DW_CFA_remember_state,
        DW_CFA_advance_loc4, 0x10, 0, 0, 0,
        DW_CFA_def_cfa_offset_sf, 0x7c,
        DW_CFA_val_offset, X86_BX, 2,
        DW_CFA_val_offset_sf, X86_CX, 0x7f,
        DW_CFA_GNU_negative_offset_extended, X86_DX, 3,
        DW_CFA_val_expression, X86_SI, 1, DW_OP_lit0,
        DW_CFA_undefined, X86_PC,
        DW_CFA_offset_extended, 40, 1,
        DW_CFA_advance_loc2, 0x10, 0,
        DW_CFA_restore_extended, X86_PC,
        DW_CFA_same_value, X86_BX,
        DW_CFA_advance_loc1, 0x10,
        DW_CFA_restore_state,
    };
    /* clang-format on */
    struct cfi_table *table = table_of(instructions, sizeof instructions);
    struct cfi_row row;
    assert_true(cfi_table_find(table, CODE_ADDRESS + 0x10, &row));
    assert_rule(row.cfa, CFI_IS_REGISTER, 32);
    assert_rule(row.registers[X86_BX], CFI_IS_OFFSET, -16);
    assert_rule(row.registers[X86_CX], CFI_IS_OFFSET, 8);
    assert_rule(row.registers[X86_DX], CFI_AT_OFFSET, 24);
    assert_rule(row.registers[X86_SI], CFI_IS_EXPRESSION, 0);
    assert_rule(row.registers[X86_PC], CFI_UNDEFINED, 0);
    assert_true(cfi_table_find(table, CODE_ADDRESS + 0x2f, &row));
    assert_rule(row.registers[X86_PC], CFI_AT_OFFSET, -8);
    assert_rule(row.registers[X86_BX], CFI_SAME, 0);
    assert_true(cfi_table_find(table, CODE_ADDRESS + 0xff, &row));
    assert_rule(row.cfa, CFI_IS_REGISTER, 16);
    assert_rule(row.registers[X86_DX], CFI_SAME, 0);
    assert_false(cfi_table_find(table, CODE_ADDRESS + 0x100, &row));
    assert_false(cfi_table_find(table, CODE_ADDRESS - 1, &row));
    cfi_table_free(table);
}

static void unsound_instructions_give_no_row(void **state)
{
    (void)state;
    static const uint8_t programs[][3] = {{DW_CFA_restore_state},
                                          {DW_CFA_def_cfa_register, 40},
                                          {DW_CFA_register, X86_PC, 40},
                                          {DW_CFA_def_cfa_expression, 100},
                                          {DW_CFA_high_user}};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        struct cfi_table *table = table_of(programs[i], sizeof programs[i]);
        struct cfi_row row;
        assert_false(cfi_table_find(table, CODE_ADDRESS, &row));
        cfi_table_free(table);
    }
}

static void random_instructions_name_only_real_registers(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t found = 0;
    for (int round = 0; round < 20000; round++) {
        uint8_t instructions[8];
        for (size_t i = 0; i < sizeof instructions; i++)
            instructions[i] = random_below(&seed, i % 3 ? 256 : 24);
        struct cfi_table *table = table_of(instructions, sizeof instructions);
        struct cfi_row row;
        if (cfi_table_find(table, CODE_ADDRESS + 0x80, &row)) {
            found++;
            assert_true(row.cfa.base < X86_REGISTER_COUNT);
            for (size_t i = 0; i < X86_REGISTER_COUNT; i++)
                assert_true(row.registers[i].base < X86_REGISTER_COUNT);
        }
        cfi_table_free(table);
    }
    assert_true(found > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_FILE(rows_agree_with_libdw, "/lib/x86_64-linux-gnu/libc.so.6"),
        ON_FILE(rows_agree_with_libdw, "/lib/x86_64-linux-gnu/libstdc++.so.6"),
        ON_FILE(rows_agree_with_libdw, "/lib64/ld-linux-x86-64.so.2"),
        ON_FILE(rows_agree_with_libdw, "/lib32/libc.so.6"),
        ON_FIXTURE(rows_agree_with_libdw, "no-header"),
        ON_FIXTURE(rows_agree_with_libdw, "clang"),
        ON_FIXTURE(rows_agree_with_libdw, "debug-frame"),
        ON_FIXTURE(rows_agree_with_libdw, "debug-frame64"),
        ON_FIXTURE(rows_agree_with_libdw, "clang-debug-frame"),
        cmocka_unit_test(rare_instructions_are_followed),
        cmocka_unit_test(unsound_instructions_give_no_row),
        cmocka_unit_test(random_instructions_name_only_real_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

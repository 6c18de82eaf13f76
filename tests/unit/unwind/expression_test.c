#include "unwind/expression.h"

#include "testing.h"

#include <dwarf.h>

#include "unwind/problems.h"
#include "unwind/stack_reader.h"

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define MINUS(number) DW_OP_const1s, (uint8_t)(-(number))
#define FAILURE INT64_MAX

static int64_t value_of(unsigned word_size, const uint8_t *bytes, size_t size)
{
    struct process process = {.word_size = word_size};
    struct walk walk = {.process = &process};
    struct cfi_rule rule = {.expression = bytes, .expression_size = size};
    uint64_t result;
    if (!expression_evaluate(&walk, &rule, 0, NULL, &result))
        return FAILURE;
    return word_size == 4 ? (int32_t)result : (int64_t)result;
}

static void arithmetic_is_signed_where_dwarf_says_so(void **state)
{
    (void)state;
    for (unsigned size = 4; size <= 8; size += 4) {
        assert_int_equal(value_of(size, BYTES(MINUS(7), DW_OP_lit2, DW_OP_div)), -3);
        assert_int_equal(value_of(size, BYTES(MINUS(7), DW_OP_lit16, DW_OP_mod)), 9);
        assert_int_equal(value_of(size, BYTES(MINUS(7), DW_OP_abs)), 7);
        assert_int_equal(value_of(size, BYTES(DW_OP_lit7, DW_OP_abs)), 7);
    }
}

static void division_never_traps(void **state)
{
    (void)state;
    assert_int_equal(value_of(8, BYTES(DW_OP_lit1, DW_OP_lit0, DW_OP_div)), FAILURE);
    assert_int_equal(value_of(8, BYTES(DW_OP_lit1, DW_OP_lit0, DW_OP_mod)), FAILURE);
    assert_int_equal(
        value_of(8, BYTES(DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, MINUS(1), DW_OP_div)),
        INT64_MIN);
}

static void rotation_puts_the_top_third(void **state)
{
    (void)state;
    static const int64_t from_top[] = {2, 1, 3};
    for (size_t i = 0; i < COUNT_OF(from_top); i++)
        assert_int_equal(
            value_of(8, BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_pick, i)),
            from_top[i]);
    assert_int_equal(value_of(8, BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_rot)), FAILURE);
}

/* OpenSSL's SHA-512 for AVX2 finds its frame so. */
static void word_below_the_copy_is_not_blamed_on_its_size(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {DW_OP_breg7, 0x78 /* -8 */, DW_OP_deref};
    static const uint8_t copy[64];
    struct process process = {.word_size = 8};
    struct stack_reader stack = {0};
    struct walk walk = {.process = &process, .stack = &stack};
    registers_set(&walk.registers, X86_SP, 0x7000);
    stack_reader_begin(&stack, (struct stack_window){0x7000, copy, sizeof copy}, 8, NULL);
    struct cfi_rule rule = {.expression = bytes, .expression_size = sizeof bytes};
    uint64_t result;
    assert_false(expression_evaluate(&walk, &rule, 0, NULL, &result));
    assert_ptr_equal(walk.failure, &problem_red_zone);
    assert_int_equal(stack.state, STACK_IN_COPY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_signed_where_dwarf_says_so),
        cmocka_unit_test(division_never_traps),
        cmocka_unit_test(rotation_puts_the_top_third),
        cmocka_unit_test(word_below_the_copy_is_not_blamed_on_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

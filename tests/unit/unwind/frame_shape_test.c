#include "testing.h"

#include <stdlib.h>

#include "binary/x86.h"
#include "unwind/frame_shape.h"
#include "unwind/instruction.h"

#define CODE(literal) (const uint8_t *)(literal), sizeof(literal) - 1

static void assert_by_sp(const struct frame_shapes *shapes, size_t offset, int32_t sp_offset)
{
    struct frame_shape shape = frame_shapes_at(shapes, offset);
    assert_true(shape.known && shape.return_by_sp && !shape.return_by_bp);
    assert_int_equal(shape.sp_offset, sp_offset);
}

static void assert_by_bp(const struct frame_shapes *shapes, size_t offset, int32_t saved_offset)
{
    struct frame_shape shape = frame_shapes_at(shapes, offset);
    assert_true(shape.known && shape.return_by_bp && shape.bp_saved);
    assert_int_equal(shape.bp_offset, -saved_offset);
    assert_int_equal(shape.saved_bp_offset, saved_offset);
}

static void prologue_and_epilogue_are_not_left_by_rbp(void **state)
{
    (void)state;
    /* push rbp; mov rbp, rsp; and rsp, -32; leave; ret */
    AUTO_FREE struct frame_shapes *shapes =
        frame_shapes_analyse(CODE("\x55\x48\x89\xe5\x48\x83\xe4\xe0\xc9\xc3"), 8);
    assert_by_sp(shapes, 0, 0);
    assert_by_sp(shapes, 1, 8);
    assert_by_bp(shapes, 4, -8);
    assert_false(frame_shapes_at(shapes, 8).return_by_sp);
    assert_by_sp(shapes, 9, 0);
    assert_false(frame_shapes_at(shapes, 9).bp_saved || frame_shapes_at(shapes, 9).bp_lost);
}

static void padding_does_not_lose_rbp(void **state)
{
    (void)state;
    /* lea rbp, [rbp + 0]; lea rbp, [rbp + 1]; ret */
    AUTO_FREE struct frame_shapes *shapes =
        frame_shapes_analyse(CODE("\x48\x8d\x6d\x00\x48\x8d\x6d\x01\xc3"), 8);
    assert_false(frame_shapes_at(shapes, 4).bp_lost);
    assert_true(frame_shapes_at(shapes, 8).bp_lost);
}

static void alloca_on_one_path_makes_the_stack_pointer_unsure(void **state)
{
    (void)state;
    /* push rbp; mov rbp, rsp; jz on; sub rsp, rax; on: call rax */
    AUTO_FREE struct frame_shapes *varying =
        frame_shapes_analyse(CODE("\x55\x48\x89\xe5\x74\x03\x48\x29\xc4\xff\xd0"), 8);
    struct frame_shape shape = frame_shapes_at(varying, 10);
    assert_true(!shape.return_by_sp || shape.sp_varies);
    /* push rbp; mov rbp, rsp; jnz grow; back: call rax; leave; ret; grow: sub rsp, rax; jmp back */
    AUTO_FREE struct frame_shapes *late = frame_shapes_analyse(
        CODE("\x55\x48\x89\xe5\x75\x04\xff\xd0\xc9\xc3\x48\x29\xc4\xeb\xf7"), 8);
    assert_true(frame_shapes_at(late, 7).sp_varies);
    /* With sub rbx, rax in its place. */
    AUTO_FREE struct frame_shapes *fixed = frame_shapes_analyse(
        CODE("\x55\x48\x89\xe5\x75\x04\xff\xd0\xc9\xc3\x48\x29\xc3\xeb\xf7"), 8);
    assert_false(frame_shapes_at(fixed, 7).sp_varies);
    assert_true(frame_shapes_at(fixed, 7).return_by_sp);
}

static void rbp_may_be_set_late(void **state)
{
    (void)state;
    /* push rbp; push rbx; sub rsp, 24; lea rbp, [rsp + 32]; nop */
    AUTO_FREE struct frame_shapes *shapes =
        frame_shapes_analyse(CODE("\x55\x53\x48\x83\xec\x18\x48\x8d\x6c\x24\x20\x90"), 8);
    assert_by_sp(shapes, 6, 40);
    assert_by_bp(shapes, 11, -8);
}

static void rbp_may_be_saved_by_a_move_and_used_for_data(void **state)
{
    (void)state;
    /* sub rsp, 24; mov [rsp + 16], rbp; xor ebp, ebp; add rsp, 16; pop rbp; ret */
    AUTO_FREE struct frame_shapes *shapes = frame_shapes_analyse(
        CODE("\x48\x83\xec\x18\x48\x89\x6c\x24\x10\x31\xed\x48\x83\xc4\x10\x5d\xc3"), 8);
    assert_by_sp(shapes, 11, 24);
    assert_int_equal(frame_shapes_at(shapes, 11).saved_bp_offset, -8);
    assert_false(frame_shapes_at(shapes, 11).bp_lost);
    assert_by_sp(shapes, 16, 0);
    assert_false(frame_shapes_at(shapes, 16).bp_saved);
}

static void unsaved_rbp_that_is_overwritten_is_lost(void **state)
{
    (void)state;
    AUTO_FREE struct frame_shapes *shapes = frame_shapes_analyse(CODE("\x31\xed\xc3"), 8);
    assert_true(frame_shapes_at(shapes, 2).bp_lost);
}

static void call_that_never_returns_does_not_shape_the_next_block(void **state)
{
    (void)state;
    /* jz out; push rax; call rax; out: ret */
    AUTO_FREE struct frame_shapes *shapes =
        frame_shapes_analyse(CODE("\x74\x03\x50\xff\xd0\xc3"), 8);
    assert_by_sp(shapes, 4, 8);
    assert_by_sp(shapes, 5, 0);
}

static void loop_that_pushes_has_no_shape(void **state)
{
    (void)state;
    /* again: push rax; dec ecx; jnz again; ret */
    AUTO_FREE struct frame_shapes *shapes =
        frame_shapes_analyse(CODE("\x50\xff\xc9\x75\xfb\xc3"), 8);
    assert_false(frame_shapes_at(shapes, 1).known);
    assert_false(frame_shapes_at(shapes, 5).known);
}

static void return_address_is_followed_through_a_register(void **state)
{
    (void)state;
    /* pop rcx; lea rsp, [rsp + 8 * rax]; push rcx; ret */
    AUTO_FREE struct frame_shapes *shapes =
        frame_shapes_analyse(CODE("\x59\x48\x8d\x24\xc4\x51\xc3"), 8);
    assert_int_equal(frame_shapes_at(shapes, 5).return_register, X86_CX);
    assert_by_sp(shapes, 6, 0);
}

static void code_behind_an_indirect_jump_is_unknown(void **state)
{
    (void)state;
    AUTO_FREE struct frame_shapes *shapes = frame_shapes_analyse(CODE("\xff\xe0\x90\xc3"), 8);
    assert_by_sp(shapes, 0, 0);
    assert_false(frame_shapes_at(shapes, 2).known);
}

static void words_have_four_bytes_in_32_bit_code(void **state)
{
    (void)state;
    /* push ebx; call next; next: pop ebx; nop */
    AUTO_FREE struct frame_shapes *shapes =
        frame_shapes_analyse(CODE("\x53\xe8\0\0\0\0\x5b\x90"), 4);
    assert_by_sp(shapes, 6, 8);
    assert_by_sp(shapes, 7, 4);
}

static void looking_ahead_knows_a_return_and_a_link_but_no_call(void **state)
{
    (void)state;
    struct frame_shape shape = frame_shape_ahead(CODE("\x48\x83\xc4\x10\x5d\xc3"), 8);
    assert_true(shape.known && shape.bp_saved);
    assert_int_equal(shape.sp_offset, 24);
    assert_int_equal(shape.saved_bp_offset, -8);
    assert_int_equal(frame_shape_ahead(CODE("\x55\x48\x89\xe5"), 8).sp_offset, 0);
    assert_int_equal(frame_shape_ahead(CODE("\x48\x89\xe5"), 8).sp_offset, 8);
    assert_false(frame_shape_ahead(CODE("\xff\xd0\xc3"), 8).known);
    assert_false(frame_shape_ahead(CODE("\xeb\xfe"), 8).known);
}

static void every_form_of_call_is_recognised_from_behind(void **state)
{
    (void)state;
    assert_true(instruction_ends_in_call(CODE("\x90\xe8\1\2\3\4"), 8));
    assert_true(instruction_ends_in_call(CODE("\x90\x41\xff\xd3"), 8));
    assert_true(instruction_ends_in_call(CODE("\xff\x94\xc8\1\2\3\4"), 8));
    assert_false(instruction_ends_in_call(CODE("\x90\x90\x90\xff\xe0"), 8));
    assert_false(instruction_ends_in_call(CODE("\x90\x90\xff\xd0\x90"), 8));
}

static void any_bytes_give_shapes_above_the_stack_pointer(void **state)
{
    (void)state;
    static const uint8_t common[] = {0x55, 0x5d, 0x50, 0x58, 0x48, 0x83,
                                     0xec, 0xc4, 0x74, 0xeb, 0xf8};
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        uint8_t bytes[64];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = random_below(&seed, 4) ? common[random_below(&seed, sizeof common)]
                                              : random_next(&seed);
        AUTO_FREE struct frame_shapes *shapes =
            frame_shapes_analyse(bytes, sizeof bytes, round % 2 ? 4 : 8);
        for (size_t offset = 0; offset < sizeof bytes; offset++) {
            struct frame_shape shape = frame_shapes_at(shapes, offset);
            assert_true(shape.sp_offset >= 0 && shape.bp_offset >= 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prologue_and_epilogue_are_not_left_by_rbp),
        cmocka_unit_test(padding_does_not_lose_rbp),
        cmocka_unit_test(alloca_on_one_path_makes_the_stack_pointer_unsure),
        cmocka_unit_test(rbp_may_be_set_late),
        cmocka_unit_test(rbp_may_be_saved_by_a_move_and_used_for_data),
        cmocka_unit_test(unsaved_rbp_that_is_overwritten_is_lost),
        cmocka_unit_test(call_that_never_returns_does_not_shape_the_next_block),
        cmocka_unit_test(loop_that_pushes_has_no_shape),
        cmocka_unit_test(return_address_is_followed_through_a_register),
        cmocka_unit_test(code_behind_an_indirect_jump_is_unknown),
        cmocka_unit_test(words_have_four_bytes_in_32_bit_code),
        cmocka_unit_test(looking_ahead_knows_a_return_and_a_link_but_no_call),
        cmocka_unit_test(every_form_of_call_is_recognised_from_behind),
        cmocka_unit_test(any_bytes_give_shapes_above_the_stack_pointer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

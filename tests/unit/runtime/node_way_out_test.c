#include "testing.h"

#include <string.h>

#include "runtime/node/way_out.h"

#define PUSH_BP "\x55"
#define POP_BP "\x5d"
#define MOV_BP_SP "\x48\x89\xe5"
#define MOV_SP_BP "\x48\x89\xec"
#define PUSH_AX "\x50"
#define PUSH_SECOND "\xff\x74\x24\x08"
#define SKIP_THREE_IF_ZERO "\x74\x03"
#define POP_CX "\x59"
#define PUSH_CX "\x51"
#define CLEAR_CX "\x31\xc9"
#define ADD_SP_BX "\x48\x01\xdc"
#define CALL_AX "\xff\xd0"
#define LOAD_R12 "\x41\xbc\x01\x01\x01\x01"
#define CALL_AWAY "\xe8\x10\x10\x10\x10"
#define RESERVE "\x48\x81\xec\x10\x01\x01\x01"
#define JUMP_AX "\xff\xe0"
#define LOAD_TABLE "\x48\x8d\x05\x10\x10\x10\x10"
#define SKIP_ONE_IF_ZERO "\x74\x01"
#define LOOP_BACK_ONE_IF_ZERO "\x74\xfd"
#define SPIN "\xeb\xfe"
#define TRAP "\xcc"
#define RET "\xc3"

static void assert_way_out(const char *instructions, enum way_out_kind kind, uint32_t where)
{
    struct code code = {.bytes = (uint8_t *)instructions, .size = strlen(instructions)};
    struct way_out way = way_out_of_compiled(&code, 0);
    assert_int_equal(way.kind, kind);
    assert_int_equal(way.where, where);
}

static void frame_about_to_be_made_is_not_there_yet(void **state)
{
    (void)state;
    assert_way_out(PUSH_BP MOV_BP_SP CALL_AX, WAY_OUT_STACK, 0);
    assert_way_out(MOV_BP_SP CALL_AX, WAY_OUT_STACK, 8);
}

static void frame_that_calls_or_is_taken_down_is_linked(void **state)
{
    (void)state;
    assert_way_out(PUSH_AX CALL_AX RET, WAY_OUT_LINKED, 0);
    assert_way_out(MOV_SP_BP POP_BP RET, WAY_OUT_LINKED, 0);
    assert_way_out(POP_BP RET, WAY_OUT_LINKED, 0);
    assert_way_out(LOAD_TABLE JUMP_AX, WAY_OUT_LINKED, 0);
    assert_way_out(SKIP_ONE_IF_ZERO TRAP POP_BP RET, WAY_OUT_LINKED, 0);
}

static void liftoff_has_no_frame_until_its_first_call_has_made_one(void **state)
{
    (void)state;
    static uint8_t bytes[] = LOAD_R12 CALL_AWAY RESERVE CALL_AWAY;
    struct code code = {.bytes = bytes, .size = sizeof bytes, .tier = TIER_BASELINE};
    assert_int_equal(way_out_of_compiled(&code, 0).kind, WAY_OUT_STACK);
    assert_int_equal(way_out_of_compiled(&code, strlen(LOAD_R12)).kind, WAY_OUT_STACK);
    assert_int_equal(way_out_of_compiled(&code, strlen(LOAD_R12 CALL_AWAY)).kind, WAY_OUT_LINKED);
}

static void return_address_is_followed_while_arguments_change(void **state)
{
    (void)state;
    assert_way_out(POP_CX ADD_SP_BX PUSH_CX RET, WAY_OUT_STACK, 0);
    assert_way_out(PUSH_AX PUSH_SECOND JUMP_AX, WAY_OUT_STACK, 0);
    assert_way_out(SKIP_THREE_IF_ZERO ADD_SP_BX RET, WAY_OUT_STACK, 0);
    assert_way_out(ADD_SP_BX PUSH_CX RET, WAY_OUT_REGISTER, X86_CX);
    assert_way_out(PUSH_AX LOOP_BACK_ONE_IF_ZERO PUSH_CX JUMP_AX, WAY_OUT_REGISTER, X86_CX);
}

static void what_cannot_be_told_is_unknown(void **state)
{
    (void)state;
    assert_way_out(ADD_SP_BX RET, WAY_OUT_UNKNOWN, 0);
    assert_way_out(CLEAR_CX PUSH_CX RET, WAY_OUT_UNKNOWN, 0);

    assert_way_out(SPIN, WAY_OUT_UNKNOWN, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frame_about_to_be_made_is_not_there_yet),
        cmocka_unit_test(frame_that_calls_or_is_taken_down_is_linked),
        cmocka_unit_test(liftoff_has_no_frame_until_its_first_call_has_made_one),
        cmocka_unit_test(return_address_is_followed_while_arguments_change),
        cmocka_unit_test(what_cannot_be_told_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

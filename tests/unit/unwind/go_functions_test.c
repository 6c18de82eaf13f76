#include "unwind/go_functions.h"

#include "testing.h"

/* This program passes for one of Go's. */
__asm__(".pushsection .go.buildinfo, \"aR\"\n"
        ".byte 0\n"
        ".popsection\n"
        ".pushsection .text.go, \"axR\"\n"
        ".irp name, runtime.goexit.abi0, runtime.asmcgocall.abi0, runtime.asmcgocall\n"
        ".type \\name, @function\n"
        "\\name: nop; ret\n"
        ".size \\name, 2\n"
        ".endr\n"
        ".popsection");

static enum go_role role_of(const char *name)
{
    struct binary *binary = binary_open_path("/proc/self/exe");
    assert_non_null(binary);
    struct symbol symbol;
    assert_true(binary_find_symbol(binary, name, &symbol));
    enum go_role role = go_functions_role(&(struct go_functions){0}, binary, symbol.address);
    binary_release(binary);
    return role;
}

static void walk_ends_at_a_root_and_at_a_switch_but_not_at_its_wrapper(void **state)
{
    (void)state;
    assert_int_equal(role_of("runtime.goexit.abi0"), GO_ROOT);
    assert_int_equal(role_of("runtime.asmcgocall.abi0"), GO_STACK_SWITCH);
    assert_int_equal(role_of("runtime.asmcgocall"), GO_PLAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walk_ends_at_a_root_and_at_a_switch_but_not_at_its_wrapper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support.h"

#include <string.h>

#include "binary/symbol_name.h"

static void assert_readable(const char *symbol, const char *name, const char *signature)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct readable_name readable = symbol_name_readable(symbol, &arena);
    assert_string_equal(readable.name, name);
    assert_string_equal(readable.signature, signature);
}

static void suffixes_go_and_other_dots_stay(void **state)
{
    (void)state;
    assert_readable("memcpy@@GLIBC_2.14", "memcpy", "");
    assert_readable("f.isra.0.cold", "f", "");
    assert_readable("f.llvm.123", "f", "");
    assert_readable("main.part", "main.part", "");
    assert_readable("main.colder", "main.colder", "");
}

static void cxx_is_split_at_its_parameters(void **state)
{
    (void)state;
    assert_readable("_ZNK1a1bclEi.cold", "a::b::operator()", "(int) const");
    assert_readable("_Z1fIiEvPFT_vE", "f<int>", "(int (*)())");
    assert_readable("_ZZ1fiENKUlvE_clEv", "f(int)::{lambda()#1}::operator()", "() const");
    assert_readable("_Z1fIJidEEvDpT_", "f<int, double>", "(int, double)");
    assert_readable("_Znonsense", "_Znonsense", "");
}

static void rust_loses_its_hashes(void **state)
{
    (void)state;
    assert_readable("_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write", "");
    assert_readable("_ZN29_$LT$a..B$u20$as$u20$c..D$GT$1e17h0123456789abcdefE", "<a::B as c::D>::e",
                    "");
    assert_readable("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar", "");
}

/* Each type holds the one before it twice, so the last has 2^35 parts. */
static void add_doubling_types(struct buffer *name)
{
    buffer_add_text(name, "Fv1a");
    buffer_add_text(name, "FvS_S_E");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
        buffer_add_format(name, "FvS%c_S%c_E", *digit, *digit);
    buffer_add_text(name, "E");
}

static void names_that_expand_without_end_stay_mangled(void **state)
{
    (void)state;
    static const char *const starts[] = {"_Z1fP", "_Z1fDp"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        CLEANUP(buffer_free) struct buffer name = {0};
        buffer_add_text(&name, starts[i]);
        add_doubling_types(&name);
        assert_readable(buffer_text(&name), buffer_text(&name), "");
    }
    static const char binder[] = "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE";
    assert_readable(binder, binder, "");
}

static void deep_and_long_names_are_cut(void **state)
{
    (void)state;
    static const char *const starts[] = {"_Z1f", "_RINvC1a1b"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        CLEANUP(buffer_free) struct buffer name = {0};
        buffer_add_text(&name, starts[i]);
        while (name.size < 100000)
            buffer_add_byte(&name, 'P');
        CLEANUP(arena_free) struct arena arena = {0};
        assert_int_equal(strlen(symbol_name_readable(buffer_text(&name), &arena).name), 4096);
    }
}

static void many_templates_and_references_do_not_exhaust_the_stack(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer name = {0};
    buffer_add_text(&name, "_Z1fIiEv");
    for (int group = 0; group < 20; group++) {
        buffer_add_text(&name, "Fv");
        for (int i = 0; i < 28; i++)
            buffer_add_text(&name, "RT_S_IE");
        buffer_add_text(&name, "E");
    }
    assert_readable(buffer_text(&name), buffer_text(&name), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(suffixes_go_and_other_dots_stay),
        cmocka_unit_test(cxx_is_split_at_its_parameters),
        cmocka_unit_test(rust_loses_its_hashes),
        cmocka_unit_test(names_that_expand_without_end_stay_mangled),
        cmocka_unit_test(deep_and_long_names_are_cut),
        cmocka_unit_test(many_templates_and_references_do_not_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

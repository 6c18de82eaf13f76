#include "base/text.h"

#include "testing.h"

static void assert_printed_as(const char *text, const char *expected)
{
    AUTO_FREE char *printable = text_printable(text);
    assert_string_equal(printable, expected);
}

static void prefixes_and_suffixes_are_whole(void **state)
{
    (void)state;
    assert_string_equal(text_after("jit-12", "jit-"), "12");
    assert_false(text_starts_with("jit", "jit-"));
    assert_true(text_ends_with("a.map", ".map"));
    assert_false(text_ends_with("map", ".map"));
    assert_string_equal(path_basename("/usr/lib/libc.so"), "libc.so");
    assert_string_equal(path_basename("[vdso]"), "[vdso]");
}

static void letters_of_any_script_stay(void **state)
{
    (void)state;
    assert_printed_as("größe 名前 🔥", "größe 名前 🔥");
}

static void what_steers_a_terminal_is_replaced(void **state)
{
    (void)state;
    assert_printed_as("a\x1b[2J\n\x7f", "a?[2J??");
    assert_printed_as("\xc2\x9b", "?");
    static const char right_to_left[] = {'\xe2', '\x80', '\xae', 0};
    assert_printed_as(right_to_left, "?");
}

static void each_byte_of_bad_utf8_is_replaced(void **state)
{
    (void)state;
    assert_printed_as("\xc0\xaf", "??");           /* overlong */
    assert_printed_as("\xed\xa0\x80", "???");      /* a surrogate */
    assert_printed_as("\xf4\x90\x80\x80", "????"); /* past the last code point */
    assert_printed_as("x\xe2\x82", "x??");         /* cut off */
}

static void printable_text_is_left_as_it_is(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 5000; round++) {
        uint64_t noise[] = {random_next(&seed), random_next(&seed), 0};
        AUTO_FREE char *printable = text_printable((const char *)noise);
        assert_printed_as(printable, printable);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prefixes_and_suffixes_are_whole),
        cmocka_unit_test(letters_of_any_script_stay),
        cmocka_unit_test(what_steers_a_terminal_is_replaced),
        cmocka_unit_test(each_byte_of_bad_utf8_is_replaced),
        cmocka_unit_test(printable_text_is_left_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/interner.h"

#include <string.h>

#include "testing.h"

static void numbers_follow_the_order_of_arrival(void **state)
{
    (void)state;
    CLEANUP(interner_free) struct interner interner = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t key = 0; key < 10000; key++) {
            bool added;
            assert_int_equal(interner_find(&interner, &key, sizeof key), pass ? key + 1 : 0);
            assert_int_equal(interner_add(&interner, &key, sizeof key, &added), key + 1);
            assert_int_equal(added, pass == 0);
        }
    }
}

static void a_prefix_is_another_key(void **state)
{
    (void)state;
    CLEANUP(interner_free) struct interner interner = {0};
    assert_int_equal(interner_add(&interner, "a\0", 2, NULL), 1);
    assert_int_equal(interner_add(&interner, "a", 1, NULL), 2);
}

static void text_never_moves(void **state)
{
    (void)state;
    CLEANUP(interner_free) struct interner interner = {0};
    const char *first = interner_text(&interner, interner_add_text(&interner, "first"));
    for (uint64_t key = 0; key < 10000; key++)
        interner_add(&interner, &key, sizeof key, NULL);
    assert_ptr_equal(interner_text(&interner, 1), first);
    assert_string_equal(first, "first");
    assert_string_equal(interner_text(&interner, 0), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_follow_the_order_of_arrival),
        cmocka_unit_test(a_prefix_is_another_key),
        cmocka_unit_test(text_never_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/error.h"

#include <errno.h>

#include "testing.h"

static struct error *try_twice(int *attempts)
{
    TRY(NULL);
    ++*attempts;
    TRY(error_from_errno(ENOENT, "cannot open '%s'", "x"));
    ++*attempts;
    return error_new("too late");
}

static void the_first_failure_gathers_context_and_a_fix(void **state)
{
    (void)state;
    int attempts = 0;
    struct error *error = error_with_context(try_twice(&attempts), "step %d", 2);
    error = error_with_fix(error, "Make %s.", "it");
    assert_int_equal(attempts, 1);
    assert_string_equal(error->cause, "step 2: cannot open 'x': No such file or directory");
    assert_string_equal(error->fix, "Make it.");
    assert_int_equal(error->number, ENOENT);
    error_free(error);
}

static void success_stays_success(void **state)
{
    (void)state;
    assert_null(error_with_fix(error_with_context(NULL, "context"), "Fix."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_failure_gathers_context_and_a_fix),
        cmocka_unit_test(success_stays_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

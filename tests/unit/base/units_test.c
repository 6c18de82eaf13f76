#include "testing.h"

#include <string.h>

#include "base/clock.h"
#include "base/units.h"

typedef struct error *parser(const char *text, uint64_t *value);

static uint64_t parsed(parser *parse, const char *text)
{
    uint64_t value = 0;
    assert_ok(parse(text, &value));
    return value;
}

static void assert_refused(parser *parse, const char *text, const char *words)
{
    uint64_t value;
    struct error *error = parse(text, &value);
    assert_non_null(error);
    assert_non_null(strstr(error->cause, words));
    error_free(error);
}

static struct error *parse_digit(const char *text, uint64_t *value)
{
    return units_parse_count(text, 1, 9, value);
}

static void times_and_sizes_take_units_and_fractions(void **state)
{
    (void)state;
    assert_int_equal(parsed(units_parse_time, "25us"), 25000);
    assert_int_equal(parsed(units_parse_time, "0.025ms"), 25000);
    assert_int_equal(parsed(units_parse_time, "1.5"), 1500 * MILLISECOND);
    assert_int_equal(parsed(units_parse_time, ".5s"), 500 * MILLISECOND);
    assert_int_equal(parsed(units_parse_time, "2m"), 120 * SECOND);
    assert_int_equal(parsed(units_parse_time, "0.33333333333333333333333333h"), 1200 * SECOND);
    assert_int_equal(parsed(units_parse_size, "512"), 512);
    assert_int_equal(parsed(units_parse_size, "64k"), 65536);
    assert_int_equal(parsed(units_parse_size, "1.5MiB"), 3 << 19);
    assert_int_equal(parsed(units_parse_size, "8G"), UINT64_C(8) << 30);
}

static void what_is_no_quantity_is_refused(void **state)
{
    (void)state;
    const char *texts[] = {"", "s", "-1s", "1 s", "1.s", "1e3", "0x10", "1ss", "1.2.3", "nan"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_refused(units_parse_time, texts[i], "is not a time");
        assert_refused(units_parse_size, texts[i], "is not a size");
        assert_refused(parse_digit, texts[i], "from 1 to 9");
    }
}

static void overflow_never_wraps_round(void **state)
{
    (void)state;
    assert_refused(units_parse_time, "18446744073709551617ns", "too large");
    assert_refused(units_parse_time, "18446744074s", "too large");
    assert_refused(units_parse_size, "17179869184G", "too large");
    assert_refused(parse_digit, "18446744073709551617", "from 1 to 9");
}

static void a_count_includes_both_bounds(void **state)
{
    (void)state;
    assert_int_equal(parsed(parse_digit, "1"), 1);
    assert_int_equal(parsed(parse_digit, "9"), 9);
    assert_refused(parse_digit, "0", "from 1 to 9");
    assert_refused(parse_digit, "10", "from 1 to 9");
}

static void quantities_are_shown_to_three_figures(void **state)
{
    (void)state;
    assert_string_equal(units_time(25000).text, "25 us");
    assert_string_equal(units_time(1500 * MILLISECOND).text, "1.50 s");
    assert_string_equal(units_size(0).text, "0 B");
    assert_string_equal(units_size(12600).text, "12.3 KiB");
    assert_string_equal(units_count(999).text, "999");
    assert_string_equal(units_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_and_sizes_take_units_and_fractions),
        cmocka_unit_test(what_is_no_quantity_is_refused),
        cmocka_unit_test(overflow_never_wraps_round),
        cmocka_unit_test(a_count_includes_both_bounds),
        cmocka_unit_test(quantities_are_shown_to_three_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

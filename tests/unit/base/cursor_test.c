#include "base/cursor.h"

#include "base/buffer.h"

#include "testing.h"

static void numbers_are_little_endian(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    struct cursor in = cursor_over(bytes, sizeof bytes);
    assert_int_equal(cursor_u8(&in), 0x01);
    assert_int_equal(cursor_u16(&in), 0x0302);
    assert_int_equal(cursor_u32(&in), 0x07060504);
    assert_int_equal(cursor_u64(&in), 0x0f0e0d0c0b0a0908);
    assert_ok(cursor_check(&in, "numbers"));
}

static void a_read_past_the_end_fails_for_good(void **state)
{
    (void)state;
    struct cursor in = cursor_over("abc", 3);
    assert_int_equal(cursor_u32(&in), 0);
    assert_int_equal(cursor_u8(&in), 0);
    assert_null(cursor_bytes(&in, 0));
    struct error *error = cursor_check(&in, "the header");
    assert_string_equal(error->cause, "the header is cut short");
    error_free(error);
}

static void a_part_cannot_read_beyond_itself(void **state)
{
    (void)state;
    struct cursor in = cursor_over("abcd", 4);
    struct cursor part = cursor_take(&in, 1);
    cursor_u16(&part);
    assert_true(part.failed);
    assert_int_equal(cursor_u8(&in), 'b');
    assert_true(cursor_take(&in, UINT64_MAX).failed);
}

static void text_needs_its_terminator(void **state)
{
    (void)state;
    struct cursor in = cursor_over("one\0two", 7);
    assert_string_equal(cursor_text(&in), "one");
    assert_false(in.failed);
    assert_string_equal(cursor_text(&in), "");
    assert_true(in.failed);
}

static void a_varint_reads_back_whole_or_not_at_all(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (unsigned round = 0; round < 2000; round++) {
        uint64_t value = random_next(&seed) >> round % 64;
        CLEANUP(buffer_free) struct buffer bytes = {0};
        buffer_add_varint(&bytes, value);
        struct cursor whole = cursor_over(bytes.bytes, bytes.size);
        struct cursor cut = cursor_over(bytes.bytes, bytes.size - 1);
        assert_int_equal(cursor_varint(&whole), value);
        assert_int_equal(whole.left, 0);
        assert_int_equal(cursor_varint(&cut), 0);
        assert_true(cut.failed && !whole.failed);
    }
}

static void a_varint_of_eleven_bytes_is_refused(void **state)
{
    (void)state;
    struct cursor in = cursor_over("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11);
    cursor_varint(&in);
    assert_true(in.failed);
}

static void signed_varints_extend_their_sign(void **state)
{
    (void)state;
    static const int64_t expected[] = {2, -2, 127, -127, -128};
    static const uint8_t bytes[] = {0x02, 0x7e, 0xff, 0x00, 0x81, 0x7f, 0x80, 0x7f};
    struct cursor in = cursor_over(bytes, sizeof bytes);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(cursor_signed_varint(&in), expected[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_little_endian),
        cmocka_unit_test(a_read_past_the_end_fails_for_good),
        cmocka_unit_test(a_part_cannot_read_beyond_itself),
        cmocka_unit_test(text_needs_its_terminator),
        cmocka_unit_test(a_varint_reads_back_whole_or_not_at_all),
        cmocka_unit_test(a_varint_of_eleven_bytes_is_refused),
        cmocka_unit_test(signed_varints_extend_their_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

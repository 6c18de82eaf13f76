#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"

#include "testing.h"

static void arena_allocations_are_aligned_and_apart(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    struct {
        uint8_t *bytes;
        size_t size;
    } pieces[200];
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        pieces[i].size = 1 + random_below(&seed, i % 50 ? 100 : 1000000);
        pieces[i].bytes = memset(arena_allocate(&arena, pieces[i].size), (int)i, pieces[i].size);
        assert_int_equal((uintptr_t)pieces[i].bytes % 8, 0);
    }
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        assert_int_equal(pieces[i].bytes[0], i);
        assert_int_equal(pieces[i].bytes[pieces[i].size - 1], i);
    }
    assert_string_equal(arena_copy(&arena, "abc", 2), "ab");
}

static void a_buffer_grows_at_its_end_and_is_consumed_from_its_start(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer text = {0};
    assert_string_equal(buffer_text(&text), "");
    buffer_add_format(&text, "%5000d", 42);
    buffer_add_byte(&text, '-');
    buffer_add_text(&text, "end");
    buffer_consume(&text, 4998);
    assert_string_equal(buffer_text(&text), "42-end");
    buffer_consume(&text, SIZE_MAX);
    assert_int_equal(text.size, 0);
}

static void a_vector_keeps_its_items_and_clears_new_ones(void **state)
{
    (void)state;
    VECTOR(int) numbers = {0};
    for (int i = 1; i <= 1000; i++)
        vector_push(&numbers, i);
    assert_int_equal(vector_last(&numbers), 1000);
    vector_resize(&numbers, 100);
    vector_resize(&numbers, 5000);
    int sum = 0;
    vector_each (number, &numbers)
        sum += *number;
    assert_int_equal(sum, 5050);
    vector_free(&numbers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_allocations_are_aligned_and_apart),
        cmocka_unit_test(a_buffer_grows_at_its_end_and_is_consumed_from_its_start),
        cmocka_unit_test(a_vector_keeps_its_items_and_clears_new_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

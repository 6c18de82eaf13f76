#include "base/map.h"

#include "testing.h"

#define KEY_COUNT 300

/* Includes 0, and keys that differ only in their upper half. */
static uint64_t key_at(size_t index)
{
    return map_pair(index / 2, index % 2);
}

static void a_map_agrees_with_an_array(void **state)
{
    (void)state;
    CLEANUP(map_free) struct map map = {0};
    uint64_t model[KEY_COUNT] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        size_t changed = random_below(&seed, KEY_COUNT);
        model[changed] = random_below(&seed, 2) ? random_next(&seed) | 1 : 0;
        if (model[changed])
            map_put(&map, key_at(changed), model[changed]);
        else
            map_remove(&map, key_at(changed));
        size_t count = 0;
        for (size_t i = 0; i < KEY_COUNT; i++) {
            assert_int_equal(map_get(&map, key_at(i)), model[i]);
            count += model[i] != 0;
        }
        assert_int_equal(map.count, count);
    }
}

static void each_entry_is_visited_once(void **state)
{
    (void)state;
    struct map map = {0};
    assert_null(map_next(&map, NULL));
    int visits[KEY_COUNT] = {0};
    for (size_t i = 0; i < KEY_COUNT; i++)
        map_put_pointer(&map, key_at(i), &visits[i]);
    map_each (entry, &map)
        ++*(int *)entry->pointer;
    for (size_t i = 0; i < KEY_COUNT; i++)
        assert_int_equal(visits[i], 1);
    map_free(&map);
    assert_null(map_get_pointer(&map, key_at(1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(each_entry_is_visited_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

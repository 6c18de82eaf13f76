#include "base/range_map.h"

#include "testing.h"

/* Enough for many shelves. */
#define ADDRESS_COUNT 4000

/* The end of the range that holds each address, or 0. */
struct model {
    uint64_t ends[ADDRESS_COUNT];
};

static void model_fill(struct model *model, struct range range, uint64_t end)
{
    for (uint64_t address = range.start; address < range.end; address++)
        model->ends[address] = end;
}

static void assert_agrees(const struct range_map *map, const struct model *model)
{
    uint64_t next_end = 0;
    for (uint64_t address = ADDRESS_COUNT; address--;) {
        const struct range *found = range_map_find(map, address);
        const struct range *next = range_map_next(map, address);
        next_end = model->ends[address] ? model->ends[address] : next_end;
        assert_int_equal(found ? found->end : 0, model->ends[address]);
        assert_int_equal(next ? next->end : 0, next_end);
    }
}

static void a_range_map_agrees_with_an_array(void **state)
{
    (void)state;
    CLEANUP(range_map_free) struct range_map map = {0};
    struct model model = {0};
    uint64_t seed = 2;
    for (int round = 0; round < 30000; round++) {
        bool clears = random_below(&seed, 1000) == 0;
        uint64_t size = 1 + random_below(&seed, clears ? ADDRESS_COUNT / 2 : 4);
        uint64_t start = random_below(&seed, ADDRESS_COUNT - size);
        struct range range = {.start = start, .end = start + size};
        for (struct range taken; range_map_take(&map, range.start, range.end, &taken);) {
            assert_true(taken.start < range.end && taken.end > range.start);
            model_fill(&model, taken, 0);
        }
        if (!clears) {
            range_map_insert(&map, range);
            model_fill(&model, range, range.end);
        }
        if (clears || round % 500 == 0)
            assert_agrees(&map, &model);
    }
}

static void a_range_may_end_at_the_top_of_memory(void **state)
{
    (void)state;
    CLEANUP(range_map_free) struct range_map map = {0};
    range_map_insert(&map, (struct range){UINT64_MAX - 2, UINT64_MAX, &map});
    assert_ptr_equal(range_map_find(&map, UINT64_MAX - 1)->value, &map);
    assert_null(range_map_find(&map, UINT64_MAX));
    struct range taken;
    assert_true(range_map_take(&map, 0, UINT64_MAX, &taken));
    assert_int_equal(map.count, 0);
    assert_null(range_map_next(&map, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_map_agrees_with_an_array),
        cmocka_unit_test(a_range_may_end_at_the_top_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

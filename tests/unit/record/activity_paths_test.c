#include "record/activity_paths.h"

#include "testing.h"

struct scene {
    struct journal journal;
    struct activity_paths paths;
};

static int set_up(void **state)
{
    struct scene *scene = *state = allocate_zeroed(1, sizeof *scene);
    journal_init(&scene->journal);
    struct source_function function = {"work", "", "", "", 1, 0, FUNCTION_MANAGED};
    return !activity_paths_add_function(&scene->paths, 1, &function);
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    activity_paths_free(&scene->paths);
    journal_free(&scene->journal);
    free(scene);
    return 0;
}

static bool add(struct scene *scene, uint32_t number, uint32_t parent, uint32_t function)
{
    return activity_paths_add(&scene->paths, &(struct channel_path){number, parent, function, 7});
}

static struct activity_stack stack_of(struct scene *scene, uint32_t number)
{
    return activity_paths_stack(&scene->paths, &scene->journal, number);
}

static void a_path_without_its_callers_is_truncated(void **state)
{
    struct scene *scene = *state;
    assert_true(add(scene, 1, 0, 1) && add(scene, 2, 1, 1));
    assert_true(add(scene, 3, ACTIVITY_PATH_TRUNCATED, 1) && add(scene, 4, 3, 1));
    assert_true(add(scene, 5, 5, 1));
    assert_int_equal(stack_of(scene, 2).flags, 0);
    for (uint32_t number = 3; number <= 6; number++)
        assert_int_equal(stack_of(scene, number).flags, SAMPLE_TRUNCATED);
    assert_int_equal(stack_of(scene, 6).id, 0);
}

static void a_number_never_changes_its_meaning(void **state)
{
    struct scene *scene = *state;
    struct source_function other = {"other", "", "", "", 1, 0, 0};
    assert_false(activity_paths_add_function(&scene->paths, 1, &other));
    assert_true(add(scene, 1, 0, 1));
    assert_false(add(scene, 1, 0, 1));
    assert_false(add(scene, 2, 1, 9));
    assert_false(add(scene, ACTIVITY_NUMBER_LIMIT, 1, 1));
}

static void a_new_segment_gets_the_whole_stack_again(void **state)
{
    struct scene *scene = *state;
    for (uint32_t number = 1; number <= 3; number++)
        assert_true(add(scene, number, number - 1, 1));
    assert_int_equal(stack_of(scene, 3).id, 3);
    assert_int_equal(stack_of(scene, 2).id, 2);
    journal_flush(&scene->journal, &(struct errand){.kind = ERRAND_SEGMENT, .client = -1});
    assert_int_equal(stack_of(scene, 2).id, 2);
    assert_int_equal(stack_table_count(&scene->journal.stacks), 2);
    assert_int_equal(scene->journal.location_count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_path_without_its_callers_is_truncated, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_number_never_changes_its_meaning, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_new_segment_gets_the_whole_stack_again, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

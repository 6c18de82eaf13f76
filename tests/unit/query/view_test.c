#include "profile/story.h"

#include <string.h>

#include "query/callers.h"
#include "query/quality.h"
#include "query/view.h"

enum {
    MAIN = 1,
    SCRIPT,
    COLLECT,
    COPY,
    NAMELESS
};

static void tell(struct story *story)
{
    story_start(story);
    story_native(story, MAIN, "main");
    story_function(story, (struct function_record){SCRIPT, .name = "js", .flags = FUNCTION_MANAGED},
                   TIER_OPTIMISED);
    story_function(story, (struct function_record){COLLECT, .name = "collect"}, TIER_GC);
    story_native(story, COPY, "copy");
    story_add(story, RECORD_PROBLEM, .problem = {1, PROBLEM_UNNAMED, "no map", "Write one."});
    story_add(story, RECORD_PROBLEM, .problem = {2, PROBLEM_LOST, "full", "Slow down."});
    story_add(story, RECORD_LOST, .lost = {5, 2, 7});
    story_add(story, RECORD_FUNCTION,
              .function = {NAMELESS, .name = "[unknown]", .flags = FUNCTION_UNKNOWN});
    story_add(
        story, RECORD_LOCATION,
        .location = {NAMELESS, .problem = 1, .scopes = {&(struct scope){NAMELESS, 0, ""}, 1}});
    story_sample(story, 0, 1, story_stack(story, MAIN, SCRIPT, SCRIPT, SCRIPT));
    story_sample(story, 1, 1, story_stack(story, MAIN, SCRIPT, COLLECT, COPY));
    story_sample(story, 2, 1, story_stack(story, MAIN, COLLECT, SCRIPT, COPY));
    story_sample(story, 3, 2, story_stack(story, MAIN, COPY));
    story_sample(story, 4, 1, story_stack(story, MAIN, NAMELESS, COPY, NAMELESS));
    story_end(story);
}

static void assert_row(const struct query *query, const char *name, uint64_t self, uint64_t total)
{
    CLEANUP(story_free) struct story story;
    tell(&story);
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story.profile, query, &selection));
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    struct row found = {0};
    vector_each (row, &view.rows.all) {
        if (strcmp(row->name, name) == 0)
            found = *row;
    }
    assert_int_equal(found.self, self);
    assert_int_equal(found.total, total);

    CLEANUP(tree_free) struct tree callers;
    assert_int_equal(callers_make(&view.tree, 0, &callers), 0);
    uint64_t at_roots = 0;
    vector_each (node, &callers.nodes)
        at_roots += node->self;
    assert_int_equal(at_roots, selection.totals.weight);
}

static void totals_count_recursion_once(void **state)
{
    (void)state;
    assert_row(&(struct query){0}, "js", 1, 3);
    assert_row(&(struct query){.weigh_by_period = true}, "js", 1000, 3000);
}

static void native_code_takes_the_tier_of_its_caller_or_thread(void **state)
{
    (void)state;
    assert_row(&(struct query){.by = BY_TIER}, "gc", 2, 3);
    assert_row(&(struct query){.by = BY_TIER}, "native", 1, 5);
}

static void threads_and_times_choose_samples(void **state)
{
    (void)state;
    assert_row(&(struct query){.threads = {(const char *[]){"11"}, 1, 1}}, "copy", 1, 1);
    assert_row(&(struct query){.threads = {(const char *[]){"mai"}, 1, 1}}, "copy", 2, 3);
    struct time_range range;
    assert_ok(time_range_parse("1-3ns", &range));
    assert_row(&(struct query){.times = {&range, 1, 1}}, "main", 0, 2);
}

static void a_wrong_name_is_told_what_there_is(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    tell(&story);
    CLEANUP(selection_free) struct selection selection;
    struct query query = {.threads = {(const char *[]){"worker"}, 1, 1}};
    struct error *error = selection_make(&story.profile, &query, &selection);
    assert_true(error && strstr(error->fix, "main (10), collector (11)"));
    error_free(error);
}

static void a_problem_counts_once_for_each_sample(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    tell(&story);
    struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story.profile, &query, &selection));
    CLEANUP(quality_free) struct quality quality;
    quality_make(&selection, &quality);
    assert_int_equal(selection.totals.named, 4);
    assert_int_equal(selection.totals.managed, 1);
    assert_int_equal(selection.totals.unresolved, 1);
    assert_int_equal(quality.lost, 7);
    assert_int_equal(quality.problems.count, 2);
    assert_int_equal(quality.problems.items[1].samples, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_count_recursion_once),
        cmocka_unit_test(native_code_takes_the_tier_of_its_caller_or_thread),
        cmocka_unit_test(threads_and_times_choose_samples),
        cmocka_unit_test(a_wrong_name_is_told_what_there_is),
        cmocka_unit_test(a_problem_counts_once_for_each_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

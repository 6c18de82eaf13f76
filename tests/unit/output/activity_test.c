/* A runtime's activity, from the records to the sections, the events and the markers. */
#include "output/showing.h"

#define MS UINT64_C(1000000)

#define act(story, ...) story_add(story, RECORD_ACTIVITY, .activity = {__VA_ARGS__})
#define cover(story, ...) story_add(story, RECORD_COVERAGE, .coverage = {__VA_ARGS__})

enum {
    MAIN = 1,
    MAIN_WORK,
    MAIN_WORK_WORK
};

/* Process 2 is "other", with thread 3. */
static void start(struct story *story)
{
    story_start(story);
    story_add(story, RECORD_PROCESS, .process = {.id = 2, .pid = 20, .name = "other"});
    story_add(story, RECORD_THREAD, .thread = {3, 0, 2, 20, "second", 0});
    story_native(story, 1, "main");
    story_native(story, 2, "work");
    story_stack(story, 1, 2, 2);
    story_sample(story, 0, 1, MAIN);
}

static char *render_usual(const struct story *story, enum form form)
{
    struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story->profile, &query, &selection));
    return render_sections(&selection, form, true);
}

static void counts_and_bytes_are_exact_however_they_divide(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 100; i++) {
        uint64_t count = 1 + i % 10;
        uint64_t bytes = i / 10 * 7;
        CLEANUP(story_free) struct story story;
        start(&story);
        act(&story, 5, 1, 1, ACTIVITY_ALLOC, "T", .count = count, .bytes = bytes, .stack = MAIN);
        story_end(&story);
        AUTO_FREE char *type =
            text_format("{\"name\": \"T\", \"count\": %d, \"bytes\": %d}", (int)count, (int)bytes);
        AUTO_FREE char *counted = text_format("main %d\n", (int)count);
        AUTO_FREE char *weighed = text_format("main %d\n", (int)bytes);
        assert_shows(&story, QUERY(0), JSON, type);
        assert_shows(&story, QUERY(.event = "alloc"), FOLDED, counted);
        assert_shows(&story, QUERY(.event = "alloc", .weigh_by_period = true), FOLDED,
                     bytes ? weighed : "");
        assert_shows(&story, QUERY(0), FOLDED, "main 1\n");
    }
}

static void selections_choose_among_waits_which_do_not_spread_over_time(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    act(&story, 90, 2, 3, ACTIVITY_MONITOR, "B", .count = 4, .duration = 4, .stack = MAIN);
    act(&story, 10, 1, 1, ACTIVITY_MONITOR, "A", .count = 3, .duration = MS, .stack = MAIN_WORK);
    act(&story, 50, 1, 0, ACTIVITY_MONITOR, "A", .count = 2, .duration = 2);
    story_end(&story);
    assert_int_equal(story.profile.duration, 90);
    assert_shows(&story, QUERY(.event = "monitor", .times = TIMES({10, 11})), FOLDED,
                 "main;work 3\n");
    assert_shows(&story, QUERY(.event = "monitor", .labels = WORDS("type=B")), FOLDED, "main 4\n");
    assert_shows(&story, QUERY(0), TEXT, "1.00 ms in 9 waits, of 2 types");
    assert_shows(&story, QUERY(.processes = WORDS("app")), TEXT,
                 "in 5 waits chosen from 9, of 1 type\n");
    assert_shows(&story, QUERY(.threads = WORDS("main")), TEXT,
                 "in 3 waits chosen from 9, of 1 type\n");
    assert_shows(&story, QUERY(.event = "monitor", .weighs_traced = true), TEXT,
                 "9 waits, weighed by their 1.00 ms");
    assert_shows(&story, QUERY(.times = TIMES({0, 5})), TEXT, "Locks      none in the selection");
    assert_shows(&story, QUERY(0), TEXT, "Threads    3 in 2 processes");
}

static void a_recursive_function_has_its_time_once(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    act(&story, 1, 1, 1, ACTIVITY_CALL, .count = 1, .duration = 5, .stack = MAIN);
    act(&story, 1, 1, 1, ACTIVITY_CALL, .count = 2, .duration = 31, .stack = MAIN_WORK);
    act(&story, 1, 1, 1, ACTIVITY_CALL, .count = 7, .duration = 100, .stack = MAIN_WORK_WORK);
    act(&story, 2, 1, 1, ACTIVITY_CALL, .count = 0, .duration = 1000, .stack = MAIN);
    story_end(&story);
    assert_shows(&story, QUERY(0), JSON,
                 "\"calls\": 9, \"self_ns\": 131, \"total_ns\": 131, \"callers\": [{\"name\": "
                 "\"work\", \"calls\": 7}, {\"name\": \"main\", \"calls\": 2}]");
    assert_shows(&story, QUERY(0), JSON, "\"calls\": 1, \"self_ns\": 1005, \"total_ns\": 1136");
}

static void stacks_follow_corrections_and_segments(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    act(&story, 9, 1, 1, ACTIVITY_THROW, "E", .count = 2, .stack = MAIN);
    story_native(&story, 3, "late");
    story_add(&story, RECORD_CORRECTION, .correction = {1, 5, 3});
    story_add(&story, RECORD_SEGMENT, .segment = {10});
    story.stacks = 0;
    story_native(&story, 1, "next");
    act(&story, 11, 1, 1, ACTIVITY_THROW, "E", .count = 1, .stack = story_stack(&story, 1),
        .flags = SAMPLE_TRUNCATED);
    story_end(&story);
    assert_shows(&story, QUERY(.event = "exception"), FOLDED, "late 2\n[truncated];next 1\n");
}

static void a_free_ends_only_its_own_process_s_block(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    act(&story, 20, 1, 0, ACTIVITY_FREE, .count = 1, .address = 64);
    act(&story, 10, 1, 1, ACTIVITY_MALLOC, "malloc", "", 1, 0, 1, MAIN, .address = 64);
    act(&story, 30, 1, 1, ACTIVITY_MALLOC, "malloc", "", 1, 0, 20, MAIN, .address = 64);
    act(&story, 40, 1, 1, ACTIVITY_MALLOC, "malloc", "", 7, 0, 300, MAIN_WORK, .address = 64);
    act(&story, 50, 2, 0, ACTIVITY_FREE, .count = 1, .address = 64);
    story_end(&story);
    assert_shows(&story, QUERY(.event = "leak", .weigh_by_period = true), FOLDED,
                 "main;work 300\n");
    assert_shows(&story, QUERY(0), TEXT, "321 B in 9 blocks");
    assert_shows(&story, QUERY(0), TEXT, "never freed while recorded: 300 B in 7 blocks");
}

static void start_dated(struct story *story, uint64_t time)
{
    story_add(story, RECORD_RUN, .run = {.time = time, .wall_time = MS + time});
    story_native(story, 1, "main");
    story->stacks = 0;
    story_stack(story, 1);
    cover(story, 1, ACTIVITY_MALLOC, COVERAGE_SAMPLED, "by lot");
}

static void a_block_may_be_freed_in_a_later_file(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    start_dated(&story, 100);
    act(&story, 110, 1, 1, ACTIVITY_MALLOC, "malloc", "", 1, 0, 8, MAIN, .address = 64);
    act(&story, 120, 1, 1, ACTIVITY_MALLOC, "malloc", "", 1, 0, 16, MAIN, .address = 128);
    story_end_file(&story);
    story_start_file(&story);
    start_dated(&story, 200);
    act(&story, 210, 1, 0, ACTIVITY_FREE, .count = 1, .address = 64);
    story_end(&story);
    assert_shows(&story, QUERY(0), TEXT, "never freed while recorded: about 16 B in 1 block");
    assert_shows(&story, QUERY(0), TEXT, "these are estimates (by lot)");
}

static void merged_pauses_are_not_shown_as_exact(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    cover(&story, 1, ACTIVITY_GC, 0, "");
    cover(&story, 2, ACTIVITY_GC, COVERAGE_POLLED, "now and then");
    for (uint64_t i = 200; i > 0; i--)
        act(&story, i, 1, 0, ACTIVITY_GC, "young", .count = 1, .duration = i);
    act(&story, 7, 2, 0, ACTIVITY_GC, "young", .count = 4, .duration = 8 * MS);
    story_end(&story);
    assert_shows(&story, QUERY(0), JSON,
                 "\"pid\": 10, \"count\": 200, \"total_ns\": 20100, \"mean_ns\": 100, \"p99_ns\": "
                 "198, \"maximum_ns\": 200, \"merged\": 0, \"exact\": true");
    assert_shows(&story, QUERY(0), JSON, "\"merged\": 4, \"exact\": false");
    assert_shows(&story, QUERY(0), TEXT, "the longest at least 2 ms");
    assert_shows(&story, QUERY(0), TEXT, "≥2 ms  young  other (20)");
    assert_shows(&story, QUERY(.processes = WORDS("app"), .times = TIMES({0, 2})), TEXT,
                 "1 pause, 1 ns in all (50.0% of the time)");
    assert_shows(&story, QUERY(0), TEXT, " ~2 ms ");
    assert_shows(&story, QUERY(0), TEXT, "young (merged)");
    assert_shows(&story, QUERY(.threads = WORDS("main"), .times = TIMES({0, 4})), TEXT,
                 "3 pauses, 6 ns in all; the longest 3 ns\n");
}

static void growth_is_within_one_process(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    act(&story, 1, 1, 0, ACTIVITY_HEAP_TYPE, "Orphan", .count = 1, .bytes = 1);
    act(&story, 10, 1, 0, ACTIVITY_HEAP_SHOT, "major", .count = 1);
    act(&story, 11, 2, 0, ACTIVITY_HEAP_SHOT, "asked", .count = 1);
    act(&story, 12, 1, 0, ACTIVITY_HEAP_TYPE, "Node", .count = 10, .bytes = 240);
    act(&story, 12, 2, 0, ACTIVITY_HEAP_TYPE, "Node", .count = 1, .bytes = 9);
    act(&story, 20, 1, 0, ACTIVITY_HEAP_SHOT, "exit", .count = 1);
    act(&story, 25, 1, 0, ACTIVITY_HEAP_HOLDER, "Node", "List", .count = 3);
    act(&story, 25, 1, 0, ACTIVITY_HEAP_TYPE, "Node", .count = 4, .bytes = 96);
    story_end(&story);
    const char *shrunk =
        "{\"name\": \"Node\", \"count\": 4, \"bytes\": 96, \"count_growth\": -6, "
        "\"bytes_growth\": -144, \"holders\": [{\"name\": \"List\", \"references\": 3}]}";
    assert_shows(&story, QUERY(0), JSON, shrunk);
    assert_shows(&story, QUERY(.times = TIMES({0, 21})), JSON, shrunk);
    assert_shows(&story, QUERY(0), JSON, "\"count\": 1, \"bytes\": 9, \"count_growth\": null");
    assert_shows(&story, QUERY(0), TEXT, "3 shots; the last has 96 B live in 4 objects");
    AUTO_FREE char *json = render(&story, &QUERY(0), JSON);
    assert_null(strstr(json, "Orphan"));
}

static void none_is_told_from_not_watched(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    cover(&story, 2, ACTIVITY_THROW, 0, "");
    story_end(&story);
    assert_shows(&story, QUERY(0), TEXT, "Thrown     none\n");
    assert_shows(&story, QUERY(.event = "exception"), FOLDED, "");
    assert_shows(&story, QUERY(0), TEXT, "Allocated  not watched: allocations were not traced");
    assert_shows(&story, QUERY(0), JSON, "\"fix\": \"Record with --trace alloc");
    assert_shows(&story, QUERY(.processes = WORDS("app")), TEXT, "Thrown     not watched: only");
    AUTO_FREE char *usual = render_usual(&story, TEXT);
    assert_non_null(strstr(usual, "Thrown"));
    assert_null(strstr(usual, "not watched"));
}

static void the_usual_text_has_no_runtime_markers_and_no_built_in_counters(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    cover(&story, 2, ACTIVITY_COMPILE, COVERAGE_POLLED, "");
    story_add(&story, RECORD_CODE,
              .code = {1, 3, 2, 2, 64, 8, TIER_BASELINE, "", CODE_RECORD_COUNTED});
    act(&story, 1, 2, 0, ACTIVITY_COMPILE, .count = 1, .duration = MS);
    act(&story, 1, 1, 1, ACTIVITY_COMPILE, "parse", .count = 1, .duration = 2 * MS);
    act(&story, 2, 1, 1, ACTIVITY_DEOPT, "parse", "wrong map", .count = 1);
    act(&story, 2, 1, 1, ACTIVITY_LOAD, "A", "class", .count = 1);
    act(&story, 2, 1, 1, ACTIVITY_LOAD, "", "class", .count = 41);
    story_add(&story, RECORD_COUNTER, .counter = {1, 1, "resident memory", "bytes", 4096});
    story_end(&story);
    assert_shows(&story, QUERY(0), JSON, "\"name\": \"compilation\", \"text\": \"parse\"");
    assert_shows(&story, QUERY(0), JSON, "\"name\": \"compilation\", \"text\": \"work\"");
    assert_shows(&story, QUERY(0), JSON, "\"name\": \"deoptimisation\", \"text\": \"parse\"");
    assert_shows(&story, QUERY(0), JSON, "\"series\"");
    AUTO_FREE char *text = render_usual(&story, TEXT);
    AUTO_FREE char *json = render_usual(&story, JSON);
    assert_non_null(strstr(text, "compiling took 3 ms; 1 deoptimisation\n"));
    assert_non_null(strstr(text, "42 classes\n"));
    assert_non_null(strstr(text, "up to 4 KiB resident"));
    assert_null(strstr(text, "Markers"));
    assert_null(strstr(text, "Counters"));
    assert_null(strstr(json, "\"series\""));
}

static void absurd_and_unknown_activities_are_left_out(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    cover(&story, 1, UINT64_MAX, 0, "");
    act(&story, 1, 1, 1, ACTIVITY_KIND_LIMIT, .count = 1);
    act(&story, 1, 1, 1, ACTIVITY_ALLOC, "T", .count = 1, .bytes = UINT64_MAX);
    act(&story, 1, 77, 99, ACTIVITY_ALLOC, "T", .count = 2, .bytes = 48, .stack = 1234);
    act(&story, 1, 1, 1, ACTIVITY_ALLOC, "T", .count = PROFILE_TOTAL_LIMIT - 1);
    story_end(&story);
    assert_shows(&story, QUERY(0), TEXT, "48 B in 2 allocations");
    assert_shows(&story, QUERY(0), TEXT, "absurd counts");
}

static void hostile_names_stay_text(void **state)
{
    (void)state;
    const char *name = "%n\x1b[2J</script>\n\xff";
    CLEANUP(story_free) struct story story;
    start(&story);
    for (uint64_t kind = 1; kind < ACTIVITY_FREE; kind++) {
        cover(&story, 1, kind, COVERAGE_SAMPLED, name);
        act(&story, 1, 1, 1, kind, name, name, 1, 1, 1, MAIN, .address = 8);
    }
    story_end(&story);
    AUTO_FREE char *text = render(&story, &QUERY(0), TEXT);
    AUTO_FREE char *json = render(&story, &QUERY(0), JSON);
    assert_non_null(strstr(text, "%n?[2J</script>??"));
    assert_null(strstr(text, "</script>\n"));
    assert_null(strpbrk(text, "\x1b\xff"));
    assert_null(strpbrk(json, "\x1b\xff<"));
}

int main(void)
{
    unsetenv("COLUMNS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_bytes_are_exact_however_they_divide),
        cmocka_unit_test(selections_choose_among_waits_which_do_not_spread_over_time),
        cmocka_unit_test(a_recursive_function_has_its_time_once),
        cmocka_unit_test(stacks_follow_corrections_and_segments),
        cmocka_unit_test(a_free_ends_only_its_own_process_s_block),
        cmocka_unit_test(a_block_may_be_freed_in_a_later_file),
        cmocka_unit_test(merged_pauses_are_not_shown_as_exact),
        cmocka_unit_test(growth_is_within_one_process),
        cmocka_unit_test(none_is_told_from_not_watched),
        cmocka_unit_test(the_usual_text_has_no_runtime_markers_and_no_built_in_counters),
        cmocka_unit_test(absurd_and_unknown_activities_are_left_out),
        cmocka_unit_test(hostile_names_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

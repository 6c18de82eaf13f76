/* Repeats, states, labels, markers, counters and overhead, from the records to what is written. */
#include "profile/story.h"

#include <string.h>

#include "output/showing.h"

#define PERIOD UINT64_C(1000)
#define STEPS 200

/* Stack 1 is `work`, and event 2 the wall clock. */
static void start(struct story *story)
{
    story_start(story);
    story_add(story, RECORD_EVENT, .event = {2, "wall", "nanoseconds", PERIOD, 0});
    story_native(story, 1, "work");
    story_stack(story, 1);
}

static void add_wall(struct story *story, struct sample_record sample)
{
    sample.thread = sample.stack = 1;
    sample.event = 2;
    story_add(story, RECORD_SAMPLE, .sample = sample);
}

static void times_cut_a_run_as_they_would_its_samples(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    add_wall(&story, (struct sample_record){.time = 2500, .repeats = 9});
    for (uint64_t i = 0; i < 10; i++)
        story_sample(&story, 2500 + i * PERIOD, 1, 1);
    story_end(&story);
    for (uint64_t i = 0; i < STEPS; i++) {
        uint64_t from = i % 25 * 500;
        uint64_t other = i / 25 * 1750;
        struct query query = {.times = TIMES({from, from + 2001}, {other, other + 1500}),
                              .samples_optional = true};
        AUTO_FREE char *singly = render(&story, &query, FOLDED);
        query.event = "wall";
        assert_shows(&story, query, FOLDED, singly);
    }
}

static void a_huge_run_costs_nothing_and_an_absurd_one_is_refused(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    add_wall(&story, (struct sample_record){.repeats = 999999999999999});
    struct error *error = loader_add(
        story.loader, &(struct record){RECORD_SAMPLE, .sample = {.repeats = UINT64_MAX}});
    assert_non_null(error);
    error_free(error);
    story_end(&story);
    assert_shows(&story, QUERY(.event = "wall"), FOLDED, "work 1000000000000000\n");
    assert_shows(&story,
                 QUERY(.event = "wall", .times = TIMES({1, 3 * PERIOD}), .weigh_by_period = true),
                 FOLDED, "work 2000\n");
}

static void states_split_and_choose_samples(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    add_wall(&story, (struct sample_record){.repeats = 2});
    add_wall(&story, (struct sample_record){.state = THREAD_RUNNABLE});
    add_wall(&story, (struct sample_record){.state = THREAD_BLOCKED, .call = "read", .repeats = 3});
    add_wall(&story, (struct sample_record){.state = THREAD_BLOCKED, .repeats = 1});
    story_end(&story);
    struct query query = {.event = "wall", .by = BY_STATE};
    assert_shows(&story, query, FOLDED, "blocked in read 4\nrunning 3\nblocked 2\nrunnable 1\n");
    assert_shows(&story, query, TEXT,
                 "30.0% running · 10.0% runnable · 60.0% blocked (40.0% read)");
    assert_shows(
        &story, query, JSON,
        "\"states\": {\"running\": 3, \"runnable\": 1, \"blocked\": 6}, \"calls\": {\"read\": 4}");
    assert_shows(&story, QUERY(.event = "wall", .states = WORDS("blocked")), FOLDED, "work 6\n");
    assert_shows(&story, QUERY(.event = "wall", .states = WORDS("read", "runnable")), FOLDED,
                 "work 5\n");
    assert_shows(&story, QUERY(.states = WORDS("write")), TEXT, "or a system call: read.");
}

static void labels_of_one_key_are_alternatives_and_keys_all_count(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    const char *const tags[] = {"", "a=1", "a=12\nb=x", "ab=1\nb=x"};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        add_wall(&story, (struct sample_record){.tags = tags[i], .repeats = (1U << i) - 1});
    story_end(&story);
    assert_shows(&story, QUERY(.event = "wall", .labels = WORDS("a=1")), FOLDED, "work 2\n");
    assert_shows(&story, QUERY(.event = "wall", .labels = WORDS("a")), FOLDED, "work 6\n");
    assert_shows(&story, QUERY(.event = "wall", .labels = WORDS("a=1", "a=12")), FOLDED,
                 "work 6\n");
    assert_shows(&story, QUERY(.event = "wall", .labels = WORDS("a", "b=x")), FOLDED, "work 4\n");
    assert_shows(&story, QUERY(.event = "wall", .by = BY_LABEL, .label_key = "a"), FOLDED,
                 "[no a] 9\na=12 4\na=1 2\n");
    assert_shows(&story, QUERY(.labels = WORDS("a=3")), TEXT, "has a=1, a=12.");
    assert_shows(&story, QUERY(.labels = WORDS("c")), TEXT, "keys are a, b, ab.");
}

static void markers_add_up_and_their_stacks_are_corrected(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    story_add(&story, RECORD_MARKER, .marker = {10, 1, "flush", "io", "log", 100, 1, 0, "a=1"});
    story_add(&story, RECORD_MARKER, .marker = {500, 2, "flush", "io", "index", 300, 1, 0, NULL});
    story_add(&story, RECORD_MARKER, .marker = {600, 1, "flush", "io", "log", 0, 0, 0, NULL});
    story_native(&story, 2, "named_late");
    story_add(&story, RECORD_CORRECTION, .correction = {1, 400, 2});
    story_end(&story);
    assert_shows(&story, QUERY(0), JSON,
                 "\"count\": 3, \"with_stack\": 2, \"total_ns\": 400, \"mean_ns\": 200, "
                 "\"maximum_ns\": 300, \"texts\": [\"log\", \"index\"]");
    assert_shows(&story, QUERY(0), JSON, "\"labels\": {\"a\": \"1\"}");
    assert_shows(&story, QUERY(.labels = WORDS("a")), JSON,
                 "\"count\": 1, \"with_stack\": 1, \"total_ns\": 100");
    assert_shows(&story, QUERY(.threads = WORDS("collector")), TEXT, "300 ns  300 ns   300 ns");
    assert_shows(&story, QUERY(.times = TIMES({550, 700})), JSON,
                 "\"count\": 1, \"with_stack\": 0");
    assert_shows(&story, QUERY(0), FOLDED, "");
    assert_shows(&story, QUERY(.event = "flush", .weigh_by_period = true), FOLDED,
                 "named_late 300\nwork 100\n");
}

static void a_counter_weighs_each_value_by_how_long_it_held(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    story_add(&story, RECORD_COUNTER, .counter = {300, 1, "queue", "jobs", -2});
    story_add(&story, RECORD_COUNTER, .counter = {0, 1, "queue", "jobs", 10});
    story_add(&story, RECORD_PROCESS_END, .life_end = {1, 400});
    story_add(&story, RECORD_END, .end = {5000});
    story_end(&story);
    assert_shows(&story, QUERY(0), JSON,
                 "\"first\": 10, \"last\": -2, \"minimum\": -2, \"maximum\": 10, \"mean\": 7,");
    assert_shows(&story, QUERY(.times = TIMES({200, 900})), JSON, "\"mean\": 4,");
    assert_shows(&story, QUERY(.times = TIMES({100, 200})), JSON,
                 "\"series\": [{\"time_ns\": 0, \"value\": 10}]");
    assert_shows(&story, QUERY(.times = TIMES({400, 900})), TEXT, "Counters   none");
}

static void the_last_overhead_of_each_name_counts(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    story_add(&story, RECORD_OVERHEAD, .overhead = {"unwind", "nanoseconds", 1, 9, 9, 9});
    story_add(&story, RECORD_OVERHEAD, .overhead = {"unwind", "nanoseconds", 4, 9, 90, 50});
    story_add(&story, RECORD_OVERHEAD, .overhead = {"novel", "bytes", 1, 2048, 2048, 2048});
    story_add(&story, RECORD_OVERHEAD, .overhead = {"never", "bytes", 0, 0, 0, 0});
    story_add(&story, RECORD_OVERHEAD,
              .overhead = {"slowdown", "nanoseconds a sample, by guessing", 2, 10, 40, 30});
    story_end(&story);
    assert_shows(&story, QUERY(0), JSON,
                 "\"count\": 4, \"minimum\": 9, \"mean\": 22.5, \"maximum\": 50");
    assert_shows(&story, QUERY(0), TEXT, " 2 KiB\n");
    assert_shows(&story, QUERY(0), TEXT, "2.0% of a running thread's time, by guessing.");
}

int main(void)
{
    unsetenv("COLUMNS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_cut_a_run_as_they_would_its_samples),
        cmocka_unit_test(a_huge_run_costs_nothing_and_an_absurd_one_is_refused),
        cmocka_unit_test(states_split_and_choose_samples),
        cmocka_unit_test(labels_of_one_key_are_alternatives_and_keys_all_count),
        cmocka_unit_test(markers_add_up_and_their_stacks_are_corrected),
        cmocka_unit_test(a_counter_weighs_each_value_by_how_long_it_held),
        cmocka_unit_test(the_last_overhead_of_each_name_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

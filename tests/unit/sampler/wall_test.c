/* Plays the kernel's switch records, and reads that may or may not have been in time. */
#include "testing.h"

#include "sampler/system_call.h"
#include "sampler/wall_switches.h"

#define PERIOD MILLISECOND
#define START SECOND

static const enum thread_state running = THREAD_RUNNING;

struct scene {
    struct wall_ledger ledger;
    struct wall_thread *thread;
    uint64_t by_state[THREAD_BLOCKED + 1];
    uint64_t by_origin[STACK_DENIED + 1];
    uint64_t records;
    uint64_t like_last_sample;
    const char *last_call;
};

static struct scene scene_new(void)
{
    struct scene scene = {.ledger.period = PERIOD};
    scene.thread = wall_ledger_add(&scene.ledger, 1, 1);
    wall_switches.begin(&scene.ledger, scene.thread, START, &running);
    return scene;
}

static void scene_free(struct scene *scene)
{
    wall_ledger_free(&scene->ledger);
}

static void collect(struct scene *scene)
{
    for (struct news news; wall_ledger_next(&scene->ledger, &news);) {
        if (news.sample.is_preview)
            continue;
        scene->by_state[news.sample.state] += 1 + news.sample.repeats;
        scene->by_origin[news.sample.origin] += 1 + news.sample.repeats;
        if (news.sample.state == THREAD_BLOCKED)
            scene->last_call = news.sample.call;
        if (news.sample.is_unchanged && news.sample.memo == &scene->thread->running)
            scene->like_last_sample += 1 + news.sample.repeats;
        scene->records++;
    }
}

static void tell(struct scene *scene, struct news news)
{
    scene->ledger.time = news.time;
    wall_switches.take(&scene->ledger, scene->thread, &news);
    collect(scene);
}

static void switch_at(struct scene *scene, uint64_t microseconds, enum thread_state state)
{
    tell(scene, (struct news){NEWS_SWITCH, START + microseconds * MICROSECOND, .state = state});
}

/* A read that takes 10 microseconds. */
static void read_at(struct scene *scene, uint64_t microseconds, const char *call)
{
    struct wall_snapshot *snapshot = allocate_zeroed(1, sizeof *snapshot);
    snapshot->start_time = START + microseconds * MICROSECOND;
    snapshot->end_time = snapshot->start_time + 10 * MICROSECOND;
    snapshot->call = call;
    scene->thread->unchecked = snapshot;
}

static void a_long_wait_is_one_record(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    switch_at(&scene, 100, THREAD_BLOCKED);
    read_at(&scene, 1000, "read");
    switch_at(&scene, 150100, THREAD_RUNNING);
    assert_int_equal(scene.records, 1);
    assert_int_equal(scene.by_origin[STACK_OWN], 150);
    assert_string_equal(scene.last_call, "read");
}

static void a_read_during_which_the_thread_ran_is_not_used(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    switch_at(&scene, 100, THREAD_BLOCKED);
    read_at(&scene, 2100, "read");
    switch_at(&scene, 2103, THREAD_RUNNING);
    switch_at(&scene, 2106, THREAD_BLOCKED);
    switch_at(&scene, 4200, THREAD_RUNNING);
    assert_int_equal(scene.by_state[THREAD_BLOCKED], 4);
    assert_int_equal(scene.by_origin[STACK_MISSED], 4);
}

static void a_read_belongs_to_the_wait_that_it_fell_in(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    switch_at(&scene, 100, THREAD_BLOCKED);
    read_at(&scene, 2500, "read");
    switch_at(&scene, 2100, THREAD_RUNNING);
    switch_at(&scene, 2200, THREAD_BLOCKED);
    switch_at(&scene, 5200, THREAD_RUNNING);
    assert_int_equal(scene.by_origin[STACK_MISSED], 2);
    assert_int_equal(scene.by_origin[STACK_OWN], 3);
}

/* Waits of 100 microseconds, with as much between them. */
static void wait_briefly(struct scene *scene, uint64_t start, uint64_t count)
{
    for (uint64_t time = start; count--; time += 200) {
        switch_at(scene, time, THREAD_BLOCKED);
        switch_at(scene, time + 100, THREAD_RUNNING);
    }
}

static void a_short_wait_borrows_from_a_short_one_and_never_from_a_long_one(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    switch_at(&scene, 0, THREAD_BLOCKED);
    read_at(&scene, 1000, "long");
    switch_at(&scene, 20000, THREAD_RUNNING);
    wait_briefly(&scene, 20100, 100);
    assert_int_equal(scene.by_origin[STACK_OWN], 20);
    assert_int_equal(scene.by_origin[STACK_BORROWED], 0);

    read_at(&scene, 41050, "short");
    wait_briefly(&scene, 41000, 1);
    assert_int_equal(scene.by_origin[STACK_OWN], 21);
    switch_at(&scene, 42000, THREAD_BLOCKED);
    read_at(&scene, 43000, "long");
    switch_at(&scene, 62000, THREAD_RUNNING);
    wait_briefly(&scene, 62100, 100);
    assert_int_equal(scene.by_origin[STACK_BORROWED], 9);
    assert_string_equal(scene.last_call, "short");
}

static void a_thread_that_makes_way_at_every_tick_is_not_taken_for_runnable(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    for (uint64_t tick = 1000; tick <= 100000; tick += 1000) {
        switch_at(&scene, tick - 10, THREAD_RUNNABLE);
        switch_at(&scene, tick + 10, THREAD_RUNNING);
    }
    switch_at(&scene, 101000, THREAD_RUNNABLE);
    assert_int_equal(scene.by_state[THREAD_RUNNABLE], 2);
}

static void making_way_for_a_woken_thread_belongs_to_the_wait_that_follows(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    struct wall_thread *woken = wall_ledger_add(&scene.ledger, 1, 2);
    wall_switches.begin(&scene.ledger, woken, START, NULL);
    switch_at(&scene, 0, THREAD_RUNNABLE);
    wall_switches.take(&scene.ledger, woken,
                       &(struct news){NEWS_SWITCH, START + MICROSECOND, .state = THREAD_RUNNING});
    switch_at(&scene, 5000, THREAD_RUNNING);
    switch_at(&scene, 5005, THREAD_BLOCKED);
    read_at(&scene, 6000, "read");
    switch_at(&scene, 8005, THREAD_RUNNING);
    assert_int_equal(scene.by_state[THREAD_RUNNABLE], 5);
    assert_int_equal(scene.like_last_sample, 0);

    /* For a stranger, it may have been in a loop that watches the clock. */
    switch_at(&scene, 8100, THREAD_RUNNABLE);
    switch_at(&scene, 10100, THREAD_RUNNING);
    switch_at(&scene, 10105, THREAD_BLOCKED);
    assert_int_equal(scene.like_last_sample, 2);
}

static void only_running_time_without_a_sample_is_made_up_for(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    for (uint64_t i = 1; i <= 30; i++)
        tell(&scene, (struct news){NEWS_SAMPLE, .time = START + i * PERIOD});
    assert_int_equal(scene.records, 0);
    wall_switches.settle(&scene.ledger, scene.thread, START + 100 * PERIOD, true);
    collect(&scene);
    assert_int_equal(scene.by_state[THREAD_RUNNING], 70);
}

static void each_state_gets_its_share_of_any_schedule(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene = scene_new();
    uint64_t spent[THREAD_BLOCKED + 1] = {0};
    uint64_t time = 0;
    uint64_t seed = 1;
    enum thread_state now = THREAD_RUNNING;
    for (int i = 0; i < 100000; i++) {
        uint64_t length = 1 + random_below(&seed, 300);
        spent[now] += length;
        time += length;
        enum thread_state away = random_below(&seed, 4) ? THREAD_BLOCKED : THREAD_RUNNABLE;
        now = now == THREAD_RUNNING ? away : THREAD_RUNNING;
        switch_at(&scene, time, now);
    }
    for (size_t i = 0; i < COUNT_OF(spent); i++)
        assert_in_range(scene.by_state[i] * PERIOD / MICROSECOND, spent[i] * 99 / 100,
                        spent[i] * 101 / 100);
}

static void the_call_gives_its_name_and_registers_in_both_word_sizes(void **state)
{
    (void)state;
    struct system_call call;
    assert_true(system_call_parse("3 0x1 0x2 0x3 0x4 0x5 0x6 0xff00 0x8048\n", &call));
    assert_string_equal(system_call_name(call.number, 8), "close");
    assert_string_equal(system_call_name(call.number, 4), "read");
    struct registers wide = system_call_registers(&call, 8);
    assert_int_equal(wide.value[X86_R10], 4);
    assert_int_equal(wide.value[X86_SP], 0xff00);
    assert_false(registers_has(&wide, X86_BP));
    assert_int_equal(system_call_registers(&call, 4).value[X86_BX], 1);

    assert_true(system_call_parse("-1 0xff00 0x8048\n", &call));
    assert_null(system_call_name(call.number, 8));
    assert_int_equal(system_call_registers(&call, 8).known, 1U << X86_SP | 1U << X86_PC);
    assert_null(system_call_name(1 << 30, 8));
}

static void text_without_a_place_is_no_call(void **state)
{
    (void)state;
    const char *texts[] = {"", "running\n", "-1 0x0 0x0\n", "7 0x1 0x2\n"};
    struct system_call call;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(system_call_parse(texts[i], &call));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_wait_is_one_record),
        cmocka_unit_test(a_read_during_which_the_thread_ran_is_not_used),
        cmocka_unit_test(a_read_belongs_to_the_wait_that_it_fell_in),
        cmocka_unit_test(a_short_wait_borrows_from_a_short_one_and_never_from_a_long_one),
        cmocka_unit_test(a_thread_that_makes_way_at_every_tick_is_not_taken_for_runnable),
        cmocka_unit_test(making_way_for_a_woken_thread_belongs_to_the_wait_that_follows),
        cmocka_unit_test(only_running_time_without_a_sample_is_made_up_for),
        cmocka_unit_test(each_state_gets_its_share_of_any_schedule),
        cmocka_unit_test(the_call_gives_its_name_and_registers_in_both_word_sizes),
        cmocka_unit_test(text_without_a_place_is_no_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

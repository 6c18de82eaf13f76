#include "profile/story.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "query/diff/changes.h"
#include "query/diff/statistics.h"

#define FUNCTIONS 24
#define PLANTED 2
#define TRIALS 200

struct hot {
    const char *name;
    const char *module;
    const char *file;
    uint32_t line;
    uint64_t samples;
};

static void add_run(struct comparison *comparison, enum side side, uint64_t period,
                    const struct hot *functions, size_t count)
{
    CLEANUP(story_free) struct story story;
    story_start(&story);
    for (uint32_t id = 1; id <= count; id++) {
        const struct hot *hot = &functions[id - 1];
        story_add(&story, RECORD_MODULE, .module = {.id = id, .path = hot->module});
        story_function(
            &story,
            (struct function_record){id, id, hot->name, .file = hot->file, .line = hot->line},
            TIER_NATIVE);
        uint32_t stack = story_stack(&story, id);
        if (hot->samples)
            story_add(&story, RECORD_SAMPLE,
                      .sample = {.time = id,
                                 .thread = 1,
                                 .stack = stack,
                                 .event = 1,
                                 .period = period,
                                 .repeats = hot->samples - 1});
    }
    story_end(&story);
    struct query query = {.weigh_by_period = true};
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story.profile, &query, &selection));
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    assert_ok(comparison_add(comparison, side, &view));
}

static size_t count_verdicts(const struct changes *changes)
{
    size_t count = 0;
    vector_each (change, &changes->rows)
        count += change->self.verdict != VERDICT_NONE;
    return count;
}

static void critical_values_are_those_of_the_tables(void **state)
{
    (void)state;
    static const double table[][3] = {{0.05, 0, 1.960},
                                      {0.05, 1, 12.706},
                                      {0.05, 2, 4.303},
                                      {0.01, 5, 4.032},
                                      {0.001, 12, 4.318}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_float_equal(statistics_critical_value(table[i][0], (unsigned)table[i][1]),
                           table[i][2], 0.001);
}

static void functions_match_after_an_edit_a_move_and_a_new_rate(void **state)
{
    (void)state;
    static const struct hot before[] = {
        {"(anonymous)", "", "/old/a/index.js", 10, 1000},
        {"(anonymous)", "", "/old/a/index.js", 20, 3000},
        {"(anonymous)", "", "/old/b/index.js", 10, 500},
        {"named", "", "/old/v1.js", 5, 700},
        {"(anonymous)", "", "/old/v1.js", 9, 900},
        {"helper", "/old/app", "/old/one.c", 3, 200},
        {"helper", "/old/app", "/old/two.c", 3, 1200},
        {"stub", "/tmp/perf-11.map", "", 0, 400},
    };
    static const struct hot after[] = {
        {"(anonymous)", "", "/new/b/index.js", 10, 50},
        {"(anonymous)", "", "/new/a/index.js", 20, 100},
        {"(anonymous)", "", "/new/a/index.js", 30, 300},
        {"named", "", "/new/v2.js", 6, 70},
        {"(anonymous)", "", "/new/v2.js", 10, 90},
        {"helper", "/new/app", "/new/two.c", 7, 120},
        {"helper", "/new/app", "/new/one.c", 3, 20},
        {"stub", "/tmp/perf-22.map", "", 0, 40},
    };
    CLEANUP(comparison_free) struct comparison comparison = {0};
    add_run(&comparison, SIDE_BEFORE, 1000, before, COUNT_OF(before));
    add_run(&comparison, SIDE_AFTER, 10000, after, COUNT_OF(after));
    comparison_finish(&comparison);
    CLEANUP(changes_free) struct changes changes;
    changes_make(&comparison, &(struct change_options){0}, &changes);
    assert_int_equal(changes.rows.count, COUNT_OF(before));
    vector_each (change, &changes.rows)
        assert_true(change->self.before == change->self.after);
}

static double random_normal(uint64_t *seed)
{
    double a = ldexp((double)(random_next(seed) >> 11) + 1, -53);
    double b = ldexp((double)(random_next(seed) >> 11), -53);
    return sqrt(-2 * log(a)) * cos(2 * M_PI * b);
}

static uint64_t random_poisson(uint64_t *seed, double mean)
{
    if (mean > 100)
        return (uint64_t)round(mean + sqrt(mean) * random_normal(seed));
    uint64_t count = 0;
    double left = mean;
    while ((left += log(ldexp((double)(random_next(seed) >> 11) + 1, -53))) > 0)
        count++;
    return count;
}

struct world {
    size_t runs[SIDE_COUNT];
    double samples;   /* of the hottest function; the others follow Zipf's law */
    double drift;     /* the deviation of a run's speed */
    double jitter;    /* and of each function's own, in a run */
    uint64_t coarser; /* how many times longer the period is after */
    double slowdown;  /* of the planted function */
};

static void simulate_run(struct comparison *comparison, enum side side, const struct world *world,
                         uint64_t *seed)
{
    char names[FUNCTIONS][8];
    struct hot functions[FUNCTIONS];
    uint64_t period = side == SIDE_AFTER ? world->coarser : 1;
    double speed = exp(world->drift * random_normal(seed));
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        double mean = world->samples / (i + 1) * speed * exp(world->jitter * random_normal(seed));
        mean *= side == SIDE_AFTER && i == PLANTED ? 1 + world->slowdown : 1;
        snprintf(names[i], sizeof names[i], "f%u", i);
        functions[i] =
            (struct hot){names[i], "", "", 0, random_poisson(seed, mean / (double)period)};
    }
    add_run(comparison, side, 1000 * period, functions, FUNCTIONS);
}

/* In how many trials anything changed; or with a slowdown, just that, with the truth in range. */
static unsigned count_findings(struct world world)
{
    uint64_t seed = 1;
    unsigned findings = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        CLEANUP(comparison_free) struct comparison comparison = {0};
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            for (size_t run = 0; run < world.runs[side]; run++)
                simulate_run(&comparison, side, &world, &seed);
        }
        comparison_finish(&comparison);
        CLEANUP(changes_free) struct changes changes;
        changes_make(&comparison, &(struct change_options){0}, &changes);
        const struct change *first = changes.rows.items;
        if (world.slowdown > 0)
            findings += count_verdicts(&changes) == 1 &&
                        strcmp(changes_row(&changes, first)->name, "f2") == 0 &&
                        fabs(estimate_change(&first->self) - world.slowdown * first->self.before) <
                            first->self.margin;
        else
            findings += count_verdicts(&changes) || changes.whole.verdict;
    }
    print_message("%zu and %zu runs: %u of %d\n", world.runs[0], world.runs[1], findings, TRIALS);
    return findings;
}

static void noise_is_seldom_a_change(void **state)
{
    (void)state;
    static const struct world worlds[] = {
        {{1, 1}, 30, 0, 0, 1, 0},         {{1, 1}, 300, 0, 0, 10, 0},
        {{1, 1}, 20000, 0.05, 0, 1, 0},   {{2, 2}, 5000, 0.1, 0.05, 1, 0},
        {{3, 1}, 5000, 0.05, 0.05, 1, 0}, {{4, 4}, 5000, 0.2, 0.1, 1, 0},
    };
    for (size_t i = 0; i < COUNT_OF(worlds); i++)
        assert_in_range(count_findings(worlds[i]), 0, TRIALS * 3 / 100);
}

static void a_tenth_more_is_found_though_the_machine_drifts(void **state)
{
    (void)state;
    static const struct world worlds[] = {
        {{1, 1}, 30000, 0.05, 0, 1, 0.1},
        {{4, 4}, 15000, 0.08, 0.01, 1, 0.1},
    };
    for (size_t i = 0; i < COUNT_OF(worlds); i++)
        assert_in_range(count_findings(worlds[i]), TRIALS * 9 / 10, TRIALS);
}

static void only_the_losses_of_the_chosen_time_count(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story_native(&story, 1, "work");
    story_add(&story, RECORD_LOST, .lost = {.time = 10, .samples = 500});
    story_add(&story, RECORD_LOST, .lost = {.time = 150, .samples = 3});
    story_sample(&story, 200, 1, story_stack(&story, 1));
    story_end(&story);
    CLEANUP(query_free) struct query query = {0};
    vector_push(&query.times, (struct time_range){100, UINT64_MAX});
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story.profile, &query, &selection));
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    CLEANUP(comparison_free) struct comparison comparison = {0};
    assert_ok(comparison_add(&comparison, SIDE_BEFORE, &view));
    assert_int_equal(comparison.runs.items[0].lost, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_are_those_of_the_tables),
        cmocka_unit_test(functions_match_after_an_edit_a_move_and_a_new_rate),
        cmocka_unit_test(noise_is_seldom_a_change),
        cmocka_unit_test(a_tenth_more_is_found_though_the_machine_drifts),
        cmocka_unit_test(only_the_losses_of_the_chosen_time_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

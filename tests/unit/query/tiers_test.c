#include "profile/story.h"

#include "base/clock.h"
#include "query/tiers/findings.h"
#include "query/tiers/split.h"

#define RUN_MS 4000
#define FUNCTION_COUNT 9

enum {
    HOT = 1,
    OTHER,
    COLLECT = FUNCTION_COUNT + 1,
};

struct scene {
    struct story story;
    uint32_t ids;
    struct query query;
    struct selection selection;
    struct tier_history history;
    struct findings findings;
};

static void scene_start(struct scene *scene)
{
    static const char *const names[FUNCTION_COUNT] = {"a.B.hot", "a.B.other", "c", "d", "e",
                                                      "f",       "g",         "h", "i"};
    *scene = (struct scene){.ids = COLLECT};
    story_start(&scene->story);
    for (uint32_t i = 0; i < FUNCTION_COUNT; i++)
        story_function(&scene->story,
                       (struct function_record){i + 1, .name = names[i], .signature = "()",
                                                .flags = FUNCTION_MANAGED},
                       TIER_INTERPRETER);
    story_function(&scene->story, (struct function_record){COLLECT, .name = "collect"}, TIER_GC);
}

/* Gives a location in the new code, where `inlined` is innermost unless it is 0. */
static uint32_t compile(struct scene *scene, uint32_t function, enum tier tier, uint64_t ms,
                        uint64_t flags, uint32_t inlined)
{
    uint32_t id = ++scene->ids;
    struct scope scopes[] = {{.function = function}, {.function = inlined}};
    story_add(&scene->story, RECORD_CODE,
              .code = {id, ms * MILLISECOND, 1, function, id, 1, tier, tier_name(tier),
                       CODE_RECORD_COUNTED | flags});
    story_add(&scene->story, RECORD_LOCATION,
              .location = {id, id, .tier = tier, .scopes = {scopes, inlined ? 2 : 1}});
    return id;
}

static uint32_t optimise(struct scene *scene, uint32_t function, uint64_t ms)
{
    return compile(scene, function, TIER_OPTIMISED, ms, 0, 0);
}

static void run(struct scene *scene, uint32_t location, uint64_t from_ms, uint64_t to_ms)
{
    uint32_t stack = story_stack(&scene->story, location);
    for (uint64_t ms = from_ms; ms < to_ms; ms++)
        story_sample(&scene->story, ms * MILLISECOND, 1, stack);
}

/* Gives the number of findings. */
static size_t scene_end(struct scene *scene)
{
    story_add(&scene->story, RECORD_END, .end = {RUN_MS * MILLISECOND});
    story_end(&scene->story);
    assert_ok(selection_make(&scene->story.profile, &scene->query, &scene->selection));
    tier_history_make(&scene->selection, &scene->history);
    findings_make(&scene->selection, &scene->history, &scene->findings);
    return scene->findings.all.count;
}

static void scene_free(struct scene *scene)
{
    findings_free(&scene->findings);
    tier_history_free(&scene->history);
    selection_free(&scene->selection);
    story_free(&scene->story);
}

static void never_optimised_needs_an_optimiser_time_and_the_whole_history(void **state)
{
    (void)state;
    enum {
        FOUND,
        NO_OPTIMISER,
        BRIEF,
        ATTACHED,
        START_CUT_OFF,
        INLINED,
        OPTIMISED_LATE,
        CASES
    };
    for (int which = 0; which < CASES; which++) {
        CLEANUP(scene_free) struct scene scene;
        scene_start(&scene);
        if (which == ATTACHED)
            story_add(&scene.story, RECORD_RUN, .run = {.flags = RUN_ATTACHED});
        compile(&scene, OTHER, which == NO_OPTIMISER ? TIER_BASELINE : TIER_OPTIMISED,
                which == START_CUT_OFF ? 0 : 5, 0, which == INLINED ? HOT : 0);
        if (which == OPTIMISED_LATE)
            optimise(&scene, HOT, RUN_MS - 1);
        run(&scene, HOT, 10, which == BRIEF ? 400 : RUN_MS);
        assert_int_equal(scene_end(&scene), which == FOUND);
        vector_each (finding, &scene.findings.all) {
            assert_int_equal(finding->kind, FINDING_NEVER_OPTIMISED);
            assert_int_equal(finding->function->slow_samples, RUN_MS - 10);
        }
    }
}

static void only_repeated_optimising_of_one_copy_is_recompilation(void **state)
{
    (void)state;
    enum {
        FOUND,
        FEW,
        LOOPS,
        COPIES,
        WORKERS,
        CASES
    };
    for (int which = 0; which < CASES; which++) {
        CLEANUP(scene_free) struct scene scene;
        scene_start(&scene);
        story_add(&scene.story, RECORD_COVERAGE, .coverage = {1, ACTIVITY_DEOPT, 0, "told"});
        story_add(&scene.story, RECORD_ACTIVITY,
                  .activity = {50, 1, 1, ACTIVITY_DEOPT, "a.B.hot", "wrong map", .count = 4});
        for (uint64_t ms = 1; ms <= (which == FEW ? 4 : 5); ms++) {
            compile(&scene, HOT, TIER_BASELINE, ms, which == COPIES ? CODE_RECORD_BYTECODE : 0, 0);
            compile(&scene, HOT, TIER_OPTIMISED, ms, which == LOOPS ? CODE_RECORD_OSR : 0, 0);
        }
        run(&scene, scene.ids, 10, 100);
        /* Another thread runs the same code, or a compilation of its own. */
        story_sample(&scene.story, 0, 2, story_stack(&scene.story, scene.ids - (which == WORKERS)));
        assert_int_equal(scene_end(&scene), which == FOUND);
        vector_each (finding, &scene.findings.all) {
            assert_int_equal(finding->step->count, 5);
            assert_int_equal(finding->deoptimisations.of_function, 4);
            assert_string_equal(finding->deoptimisations.reason, "wrong map");
        }
    }
}

static void warming_up_needs_slow_code_and_a_busy_optimiser_at_the_end(void **state)
{
    (void)state;
    for (int which = 0; which < 4; which++) {
        bool is_slow = which & 1;
        bool is_busy = which & 2;
        CLEANUP(scene_free) struct scene scene;
        scene_start(&scene);
        for (uint32_t function = 1; function <= FUNCTION_COUNT; function++)
            optimise(&scene, function, is_busy ? RUN_MS - function : function);
        run(&scene, is_slow ? HOT : scene.ids, RUN_MS / 2, RUN_MS);
        assert_int_equal(scene_end(&scene), is_slow && is_busy);
        vector_each (finding, &scene.findings.all)
            assert_int_equal(finding->kind, FINDING_WARMING_UP);
    }
}

static void steps_come_from_compilations_or_else_from_samples(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene;
    scene_start(&scene);
    run(&scene, HOT, 10, 20);
    run(&scene, compile(&scene, HOT, TIER_BASELINE, 25, 0, 0), 30, 40);
    run(&scene, compile(&scene, OTHER, TIER_OPTIMISED, 45, 0, HOT), 50, 60);
    assert_int_equal(scene_end(&scene), 0);
    const struct function_history *hot = &scene.history.functions.items[0];
    const uint64_t expected[][3] = {{TIER_INTERPRETER, STEP_SAMPLED, 10},
                                    {TIER_BASELINE, STEP_COMPILED, 25},
                                    {TIER_OPTIMISED, STEP_INLINED, 50}};
    assert_int_equal(hot->steps.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(hot->steps.items[i].tier, expected[i][0]);
        assert_int_equal(hot->steps.items[i].source, expected[i][1]);
        assert_int_equal(hot->steps.items[i].time, expected[i][2] * MILLISECOND);
    }
}

static void the_collector_is_charged_to_its_caller_and_class(void **state)
{
    (void)state;
    CLEANUP(scene_free) struct scene scene;
    scene_start(&scene);
    run(&scene, HOT, 0, 3);
    run(&scene, OTHER, 3, 5);
    story_sample(&scene.story, 0, 1, story_stack(&scene.story, OTHER, HOT, COLLECT));
    run(&scene, COLLECT, 6, 7);
    scene_end(&scene);
    CLEANUP(tier_split_free) struct tier_split split;
    tier_split_make(&scene.selection, ALL_TIERS, &split);
    assert_int_equal(split.total.self, 7);
    assert_string_equal(split.functions.all.items[0].name, "a.B.hot");
    assert_int_equal(split.functions.all.items[0].tiers[TIER_GC], 1);
    assert_string_equal(split.units.all.items[0].name, "a.B");
    assert_int_equal(split.units.all.items[0].self, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(never_optimised_needs_an_optimiser_time_and_the_whole_history),
        cmocka_unit_test(only_repeated_optimising_of_one_copy_is_recompilation),
        cmocka_unit_test(warming_up_needs_slow_code_and_a_busy_optimiser_at_the_end),
        cmocka_unit_test(steps_come_from_compilations_or_else_from_samples),
        cmocka_unit_test(the_collector_is_charged_to_its_caller_and_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

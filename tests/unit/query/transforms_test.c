#include "profile/story.h"

#include <string.h>

#include "query/calls.h"
#include "query/pattern.h"
#include "query/quality.h"
#include "query/sample_runs.h"
#include "query/transforms.h"

#define ROUNDS 400
#define SAMPLES 40
#define LOCATIONS 10
#define MOST_SCOPES 3
#define MOST_LOCATIONS 5
#define MOST_TRANSFORMS 4
#define MOST_FRAMES (1 + MOST_SCOPES * MOST_LOCATIONS)
#define DEEP 100000

/* Function N is named by letter N; the first two are in one module. */
enum {
    TRUNCATED,
    A,
    B,
    C,
    D,
    NAMELESS,
    FUNCTION_END
};
static const char *const names[] = {TRUNCATED_NAME, "A", "B", "C", "D", UNKNOWN_NAME};
static const enum tier tiers[] = {TIER_INTERPRETER, TIER_OPTIMISED, TIER_NATIVE};

static const struct step {
    struct transform transform;
    unsigned matches; /* a bit for each function */
} steps[] = {
    {{TRANSFORM_FOCUS, "A"}, 1 << A},
    {{TRANSFORM_FOCUS, "/^[BC]$/"}, 1 << B | 1 << C},
    {{TRANSFORM_EXCLUDE, "D"}, 1 << D},
    {{TRANSFORM_EXCLUDE, "truncated"}, 1 << TRUNCATED},
    {{TRANSFORM_HIDE, "C"}, 1 << C},
    {{TRANSFORM_HIDE, "/[ABD]/"}, 1 << A | 1 << B | 1 << D},
    {{TRANSFORM_HIDE, "n"}, 1 << NAMELESS},
    {{TRANSFORM_FLATTEN, "libab"}, 1 << A | 1 << B},
    {{TRANSFORM_COLLAPSE_RECURSION, NULL}, 0},
    {{TRANSFORM_NO_INLINE, NULL}, 0},
};

/* The naive model: every sample has a list of its own. */
struct model_frame {
    uint32_t function;
    uint32_t location;
    uint32_t physical; /* the same for those of one physical frame */
};

struct model_sample {
    struct model_frame frames[MOST_FRAMES];
    size_t count;
    uint64_t period;
    bool is_dropped;
    bool is_named;
    bool is_complete;
};

static bool model_keeps(const struct model_sample *old, size_t at, const struct step *step,
                        bool has_passed)
{
    const struct model_frame *frame = &old->frames[at];
    bool matches = step->matches >> frame->function & 1;
    switch (step->transform.kind) {
    case TRANSFORM_FOCUS:
        return has_passed;
    case TRANSFORM_HIDE:
        return !matches;
    case TRANSFORM_FLATTEN:
        return !matches || at == 0 || !(step->matches >> frame[-1].function & 1);
    case TRANSFORM_COLLAPSE_RECURSION:
        return at + 1 == old->count || frame[1].function != frame->function ||
               frame->function == NAMELESS;
    case TRANSFORM_NO_INLINE:
        return at == 0 || frame[-1].physical != frame->physical;
    default:
        return true;
    }
}

static void model_apply(struct model_sample *sample, const struct step *step)
{
    struct model_sample old = *sample;
    bool has_passed = false;
    sample->count = 0;
    for (size_t i = 0; i < old.count; i++) {
        has_passed |= step->matches >> old.frames[i].function & 1;
        if (model_keeps(&old, i, step, has_passed))
            sample->frames[sample->count++] = old.frames[i];
    }
    sample->is_dropped |=
        step->transform.kind == (has_passed ? TRANSFORM_EXCLUDE : TRANSFORM_FOCUS);
}

struct world {
    struct story story;
    struct scope scopes[LOCATIONS + 1][MOST_SCOPES];
    size_t scope_counts[LOCATIONS + 1];
    struct model_sample samples[SAMPLES];
    struct query query;
};

static void world_free(struct world *world)
{
    story_free(&world->story);
    query_free(&world->query);
}

static void add_code(struct world *world, uint64_t *seed)
{
    struct story *story = &world->story;
    story_add(story, RECORD_MODULE, .module = {.id = 1, .path = "/lib/libab.so"});
    for (uint32_t id = A; id < FUNCTION_END; id++)
        story_add(
            story, RECORD_FUNCTION,
            .function = {id, id <= B, names[id], .flags = id == NAMELESS ? FUNCTION_UNKNOWN : 0});
    for (uint32_t id = 1; id <= LOCATIONS; id++) {
        world->scope_counts[id] = 1 + random_below(seed, MOST_SCOPES);
        for (size_t i = 0; i < world->scope_counts[id]; i++)
            world->scopes[id][i].function = A + random_below(seed, FUNCTION_END - A);
        story_add(story, RECORD_LOCATION,
                  .location = {.id = id,
                               .address = id,
                               .tier = tiers[id % COUNT_OF(tiers)],
                               .scopes = {world->scopes[id], world->scope_counts[id]}});
    }
}

static void add_sample(struct world *world, uint64_t *seed, size_t index)
{
    struct model_sample *sample = &world->samples[index];
    *sample = (struct model_sample){.period = 1 + random_below(seed, 1000),
                                    .is_named = true,
                                    .is_complete = random_below(seed, 4)};
    sample->count = !sample->is_complete;
    uint32_t locations[MOST_LOCATIONS];
    size_t count = 1 + random_below(seed, MOST_LOCATIONS);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = locations[i] = 1 + random_below(seed, LOCATIONS);
        for (size_t depth = 0; depth < world->scope_counts[id]; depth++) {
            uint32_t function = world->scopes[id][depth].function;
            sample->frames[sample->count++] = (struct model_frame){function, id, i + 1};
            sample->is_named &= function != NAMELESS;
        }
    }
    uint32_t stack = story_add_stack(&world->story, locations, count);
    story_add(&world->story, RECORD_SAMPLE,
              .sample = {index, 1, stack, 1, !sample->is_complete, .period = sample->period});
}

static void world_make(struct world *world, uint64_t seed)
{
    *world = (struct world){.query = {.weigh_by_period = true, .samples_optional = true}};
    story_start(&world->story);
    add_code(world, &seed);
    for (size_t i = 0; i < SAMPLES; i++)
        add_sample(world, &seed, i);
    story_end(&world->story);
    for (size_t left = 1 + random_below(&seed, MOST_TRANSFORMS); left; left--) {
        const struct step *step = &steps[random_below(&seed, COUNT_OF(steps))];
        vector_push(&world->query.transforms, step->transform);
        for (size_t i = 0; i < SAMPLES; i++)
            model_apply(&world->samples[i], step);
    }
    assert_ok(transforms_apply(&world->story.profile, &world->query));
}

static void assert_same_stack(const struct profile *profile, uint32_t stack,
                              const struct model_sample *sample)
{
    for (size_t at = MAX(sample->count, 1); at--; stack = profile->stacks.items[stack].parent) {
        const struct profile_frame *frame = profile_stack_frame(profile, stack);
        const struct model_frame *wanted = &sample->frames[at];
        assert_string_equal(profile->functions.items[frame->function].name,
                            sample->count ? names[wanted->function] : HIDDEN_NAME);
        assert_int_equal(frame->address, sample->count ? wanted->location : 0);
        size_t outermost = at;
        while (outermost && sample->frames[outermost - 1].physical == wanted->physical)
            outermost--;
        assert_int_equal(frame->inline_depth, at - outermost);
    }
    assert_int_equal(stack, 0);
}

static void assert_same_samples(const struct world *world, const struct selection *selection)
{
    CLEANUP(selected_runs_free) struct selected_runs runs;
    selected_runs_find(selection, &runs);
    struct selection_totals wanted = {0};
    for (const struct model_sample *sample = world->samples; sample < world->samples + SAMPLES;
         sample++) {
        if (sample->is_dropped)
            continue;
        assert_true(wanted.samples < runs.all.count);
        const struct selected_run *run = &runs.all.items[wanted.samples++];
        const struct sample_group *group = &selection->groups.items[run->group];
        assert_int_equal(run->weight, sample->period);
        assert_same_stack(selection->profile, group->stack, sample);
        uint32_t leaf = sample->count ? sample->frames[sample->count - 1].location : 0;
        if (leaf)
            assert_int_equal(group->tier, tiers[leaf % COUNT_OF(tiers)]);
        wanted.weight += sample->period;
        wanted.named += sample->is_named;
        wanted.complete += sample->is_complete;
    }
    assert_int_equal(selection->totals.samples, wanted.samples);
    assert_int_equal(selection->totals.samples + selection->totals.dropped, SAMPLES);
    assert_int_equal(selection->totals.weight, wanted.weight);
    assert_int_equal(selection->totals.named, wanted.named);
    assert_int_equal(selection->totals.complete, wanted.complete);
}

static void assert_same_row(const struct world *world, const struct row *row)
{
    struct row wanted = {0};
    for (const struct model_sample *sample = world->samples; sample < world->samples + SAMPLES;
         sample++) {
        bool is_leaf = !sample->count && strcmp(row->name, HIDDEN_NAME) == 0;
        bool passes = is_leaf;
        for (size_t i = 0; i < sample->count; i++) {
            is_leaf = strcmp(names[sample->frames[i].function], row->name) == 0;
            passes |= is_leaf;
        }
        wanted.self += is_leaf && !sample->is_dropped ? sample->period : 0;
        wanted.total += passes && !sample->is_dropped ? sample->period : 0;
    }
    assert_int_equal(row->self, wanted.self);
    assert_int_equal(row->total, wanted.total);
}

static void any_transforms_give_the_stacks_and_weights_of_a_naive_model(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        CLEANUP(world_free) struct world world;
        world_make(&world, seed);
        CLEANUP(selection_free) struct selection selection;
        assert_ok(selection_make(&world.story.profile, &world.query, &selection));
        assert_same_samples(&world, &selection);
        CLEANUP(view_free) struct view view;
        view_make(&selection, &view);
        assert_int_equal(view.tree.nodes.items[0].total, selection.totals.weight);
        vector_each (row, &view.ranked)
            assert_same_row(&world, view_row(&view, *row));
    }
}

static void start_with_letters(struct story *story)
{
    story_start(story);
    for (uint32_t id = A; id <= D; id++)
        story_native(story, id, names[id]);
}

static void select_with(struct story *story, struct transform transform, struct query *query,
                        struct selection *selection)
{
    story_end(story);
    vector_push(&query->transforms, transform);
    assert_ok(transforms_apply(&story->profile, query));
    assert_ok(selection_make(&story->profile, query, selection));
}

static void focus_keeps_what_the_outer_frames_say_of_tier_and_quality(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start_with_letters(&story);
    story_add(&story, RECORD_PROBLEM, .problem = {1, PROBLEM_NO_SYMBOLS, "stripped", ""});
    story_add(&story, RECORD_LOCATION,
              .location = {NAMELESS, .tier = TIER_GC, .problem = 1,
                           .scopes = {&(struct scope){.function = D}, 1}});
    story_sample(&story, 0, 1, story_stack(&story, NAMELESS, A, B));
    uint32_t cut = story_stack(&story, B);
    story_add(&story, RECORD_SAMPLE, .sample = {1, 1, cut, 1, SAMPLE_TRUNCATED});
    CLEANUP(query_free) struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    select_with(&story, (struct transform){TRANSFORM_FOCUS, "A"}, &query, &selection);
    assert_int_equal(selection.totals.tiers[TIER_GC], 1);
    assert_int_equal(selection.totals.maybe_in_focus, 1);
    CLEANUP(quality_free) struct quality quality;
    quality_make(&selection, &quality);
    assert_int_equal(quality.problems.count, 1);
    assert_string_equal(quality.problems.items[0].problem->cause, "stripped");
}

static void a_hidden_function_gives_its_caller_its_time_but_not_its_calls(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start_with_letters(&story);
    uint32_t inner = story_stack(&story, A, B);
    for (uint64_t depth = 0; depth < 2; depth++)
        story_add(&story, RECORD_ACTIVITY,
                  .activity = {0, 1, 1, ACTIVITY_CALL, .count = 3 + depth, .duration = 100,
                               .stack = inner - 1 + depth});
    CLEANUP(query_free) struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    select_with(&story, (struct transform){TRANSFORM_HIDE, "B"}, &query, &selection);
    CLEANUP(calls_free) struct calls calls;
    calls_make(&selection, &calls);
    assert_int_equal(calls.functions.count, 1);
    assert_int_equal(calls.functions.items[0].calls, 3);
    assert_int_equal(calls.functions.items[0].row->self, 200);
}

static void deep_recursion_collapses_to_one_frame(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start_with_letters(&story);
    AUTO_FREE uint32_t *locations = allocate_zeroed(DEEP, sizeof *locations);
    for (size_t i = 0; i < DEEP; i++)
        locations[i] = A;
    story_sample(&story, 0, 1, story_add_stack(&story, locations, DEEP));
    CLEANUP(query_free) struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    select_with(&story, (struct transform){TRANSFORM_COLLAPSE_RECURSION, NULL}, &query, &selection);
    assert_int_equal(story.profile.stacks.items[selection.groups.items[0].stack].parent, 0);
}

static void a_pattern_need_match_in_only_one_of_several_profiles(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story before;
    CLEANUP(story_free) struct story after;
    start_with_letters(&before);
    start_with_letters(&after);
    story_native(&after, NAMELESS, "added");
    story_end(&before);
    story_end(&after);
    CLEANUP(query_free) struct query query = {0};
    vector_push(&query.transforms, (struct transform){TRANSFORM_HIDE, "added"});
    const struct profile *both[] = {&before.profile, &after.profile};
    assert_ok(transforms_check(both, 2, &query));
    assert_ok(transforms_reshape(&before.profile, &query));
    struct error *error = transforms_check(both, 1, &query);
    assert_non_null(error);
    error_free(error);
}

static void a_position_counts_only_if_no_plain_name_matches(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story_native(&story, A, "parse");
    story_function(&story, (struct function_record){B, .name = "init", .file = "parse.c"}, 0);
    story_function(&story, (struct function_record){C, .name = "init", .file = "main.c"}, 0);
    story_end(&story);
    static const char *const texts[] = {"parse", "init (main.c)", "init"};
    AUTO_FREE bool *chosen = allocate_zeroed(story.profile.functions.count, sizeof *chosen);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        CLEANUP(pattern_free) struct pattern pattern;
        assert_ok(pattern_compile(texts[i], &pattern));
        assert_int_equal(pattern_mark(&pattern, PATTERN_FUNCTION, &story.profile, chosen),
                         1 + i / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_transforms_give_the_stacks_and_weights_of_a_naive_model),
        cmocka_unit_test(focus_keeps_what_the_outer_frames_say_of_tier_and_quality),
        cmocka_unit_test(a_hidden_function_gives_its_caller_its_time_but_not_its_calls),
        cmocka_unit_test(deep_recursion_collapses_to_one_frame),
        cmocka_unit_test(a_pattern_need_match_in_only_one_of_several_profiles),
        cmocka_unit_test(a_position_counts_only_if_no_plain_name_matches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

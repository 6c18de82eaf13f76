#include "profile/story.h"

#include <string.h>

#include "base/buffer.h"

/* `expected` starts at the leaf. */
static void assert_stack(const struct profile *profile, size_t sample, const char *expected)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (uint32_t stack = profile->samples.items[sample].stack; stack;
         stack = profile->stacks.items[stack].parent)
        buffer_add_format(
            &text, "%s%s", text.size ? "<" : "",
            profile->functions.items[profile_stack_frame(profile, stack)->function].shown_name);
    assert_string_equal(buffer_text(&text), expected);
}

static void names_add_only_what_tells_them_apart(void **state)
{
    (void)state;
    static const struct function_record functions[] = {
        {1, 1, "init", "", "/x/a.c", 1, 0, 0}, {2, 1, "init", "", "/x/b.c", 2, 0, 0},
        {3, 1, "add", "(int)", "", 0, 0, 0},   {4, 1, "add", "(long)", "", 0, 0, 0},
        {5, 1, "copy", "", "", 0, 0, 0},       {6, 2, "copy", "", "", 0, 0, 0},
        {7, 1, "main", "()", "m.c", 3, 0, 0},  {8, 1, "fn", "", "m.c", 9, 0, FUNCTION_GENERATED},
        {9, 1, "main", "", "idle.c", 1, 0, 0},
    };
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story_add(&story, RECORD_MODULE, .module = {.id = 1, .path = "/lib/one.so"});
    story_add(&story, RECORD_MODULE, .module = {.id = 2, .path = "/lib/two.so"});
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        story_function(&story, functions[i], TIER_NATIVE);
    story_sample(&story, 0, 1, story_stack(&story, 8, 7, 6, 5, 4, 3, 2, 1));
    story_end(&story);
    assert_stack(&story.profile, 0,
                 "init (a.c:1)<init (b.c:2)<add(int)<add(long)<copy (one.so)<copy (two.so)<main<"
                 "fn (m.c:9)");
}

static void undefined_ids_never_borrow_a_name(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story_native(&story, 1, "old");
    story_sample(&story, 0, 1, story_stack(&story, 1));
    story_add(&story, .type = RECORD_SEGMENT);
    story_native(&story, 2, "new");
    story_sample(&story, 0, UINT64_MAX - 1, 1);
    story_sample(&story, 0, 1, story_stack(&story, 1, 2));
    story_add(&story, RECORD_STACK, .stack = {4000000000, 4000000000, {(uint32_t[]){2}, 1}});
    story_sample(&story, 0, 1, 4000000000);
    story_end(&story);
    assert_stack(&story.profile, 0, "old");
    assert_stack(&story.profile, 1, "[unknown: damaged]<[truncated]");
    assert_stack(&story.profile, 2, "new<[unknown: damaged]");
    assert_stack(&story.profile, 3, "new<[truncated]");
}

static void merged_files_share_functions_and_lie_end_to_end(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    for (uint32_t file = 1; file <= 2; file++) {
        struct scope scopes[] = {{file, 1, NULL}, {9, 2, NULL}};
        if (file > 1) {
            story_end_file(&story);
            story_start_file(&story);
        }
        story_native(&story, file, "outer");
        story_native(&story, 9, "inlined");
        story_add(&story, RECORD_LOCATION, .location = {.id = 20, .scopes = {scopes, 2}});
        story_sample(&story, 50, 1, story_stack(&story, 20));
    }
    story_end(&story);
    assert_stack(&story.profile, 1, "inlined<outer");
    assert_int_equal(story.profile.samples.items[0].stack, story.profile.samples.items[1].stack);
    assert_int_equal(story.profile.samples.items[1].time, 100);
}

enum {
    PLACES = 5,
    DEPTH = 3,
    STEPS = 300
};

static void check_random_corrections(uint64_t seed)
{
    CLEANUP(story_free) struct story story;
    story_start(&story);
    for (uint32_t i = 1; i <= PLACES; i++)
        story_native(&story, i, (char[]){'0' + i, 0});
    uint32_t stacks[] = {story_stack(&story, 1, 2, 3), story_stack(&story, 2, 3, 4)};
    char expected[STEPS][2 * DEPTH];
    uint64_t times[STEPS];
    size_t count = 0;
    for (size_t step = 0; step < STEPS; step++) {
        uint64_t time = random_below(&seed, 100);
        if (random_below(&seed, 2)) {
            size_t which = random_below(&seed, 2);
            story_sample(&story, times[count] = time, 1, stacks[which]);
            memcpy(expected[count++], which ? "4<3<2" : "3<2<1", sizeof expected[0]);
            continue;
        }
        uint64_t from = 1 + random_below(&seed, PLACES);
        uint64_t to = 1 + random_below(&seed, PLACES);
        story_add(&story, RECORD_CORRECTION, .correction = {from, time, to});
        for (size_t i = 0; i < count; i++) {
            for (char *at = expected[i]; *at; at++)
                *at = times[i] >= time && *at == (char)('0' + from) ? (char)('0' + to) : *at;
        }
    }
    story_end(&story);
    for (size_t i = 0; i < count; i++)
        assert_stack(&story.profile, i, expected[i]);
}

static void corrections_do_what_applying_each_in_turn_would(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++)
        check_random_corrections(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_add_only_what_tells_them_apart),
        cmocka_unit_test(undefined_ids_never_borrow_a_name),
        cmocka_unit_test(merged_files_share_functions_and_lie_end_to_end),
        cmocka_unit_test(corrections_do_what_applying_each_in_turn_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

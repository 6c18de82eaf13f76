#include "profile/story.h"

#include <string.h>

#include "output/map_lines.h"

#define SPACE 64

static void start(struct story *story)
{
    story_start(story);
    story_native(story, 1, "first");
    story_native(story, 2, "second");
    story_native(story, 3, "f\n");
    story_sample(story, 0, 1, story_stack(story, 1));
    story_sample(story, 50, 1, story_stack(story, 1));
    story_add(story, RECORD_END, .end = {100});
}

static void add_code(struct story *story, uint64_t id, uint64_t time, uint64_t address,
                     uint64_t size)
{
    story_add(story, RECORD_CODE, .code = {id, time, 1, id, address, size});
}

/* The lines after the mark, or the error's fix. */
static char *render(const struct story *story, struct query query, bool unfold)
{
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story->profile, &query, &selection));
    CLEANUP(code_layout_free) struct code_layout layout = {0};
    struct error *error = code_layout_fill(&layout, &selection, unfold);
    if (error) {
        char *fix = text_copy(error->fix);
        error_free(error);
        return fix;
    }
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    map_lines_write(out, &story->profile, &layout);
    fclose(out);
    assert_memory_equal(text, MAP_LINES_MARK, strlen(MAP_LINES_MARK));
    return text_copy(text + strlen(MAP_LINES_MARK));
}

static void the_last_code_at_an_address_wins_unless_a_time_is_chosen(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    add_code(&story, 2, 40, 0x110, 0x10);
    add_code(&story, 1, 10, 0x100, 0x30);
    story_add(&story, RECORD_CODE_END, .life_end = {1, 30});
    story_end(&story);
    struct time_range early = {0, 20};
    struct time_range late = {45, 100};
    AUTO_FREE char *whole = render(&story, (struct query){0}, false);
    AUTO_FREE char *before = render(&story, (struct query){.times = {&early, 1, 1}}, false);
    AUTO_FREE char *after = render(&story, (struct query){.times = {&late, 1, 1}}, false);
    assert_string_equal(whole, "100 10 first\n110 10 second\n120 10 first\n");
    assert_string_equal(before, "100 30 first\n");
    assert_string_equal(after, "110 10 second\n");
}

static void moved_code_is_named_and_bytecode_and_native_code_are_not(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    add_code(&story, 3, 10, 0x100, 0x10);
    story_add(&story, RECORD_CODE_MOVE, .code_move = {3, 20, 0x200});
    story_add(&story, RECORD_CODE, .code = {1, 0, 1, 1, 0x300, 8, .flags = CODE_RECORD_BYTECODE});
    story_add(&story, RECORD_CODE, .code = {2, 0, 0, 2, 0x400, 8});
    story_end(&story);
    AUTO_FREE char *map = render(&story, (struct query){0}, false);
    assert_string_equal(map, "100 10 f? \n200 10 f? \n");
}

static void sampled_spans_unfold_within_their_host(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    add_code(&story, 1, 10, 0x100, 0x40);
    const struct scope scopes[] = {{.function = 1}, {.function = 2}};
    story_add(&story, RECORD_LOCATION, .location = {4, 1, 0x12, .scopes = {scopes, 2}, 2, 6});
    story_add(&story, RECORD_LOCATION, .location = {5, 1, 0x18, .scopes = {scopes, 2}, 0, 8});
    story_add(&story, RECORD_LOCATION, .location = {6, 1, 0x38, .scopes = {scopes, 2}, 0, 999});
    story_end(&story);
    AUTO_FREE char *plain = render(&story, (struct query){0}, false);
    AUTO_FREE char *unfolded = render(&story, (struct query){0}, true);
    assert_string_equal(plain, "100 40 first\n");
    assert_string_equal(unfolded, "100 10 first\n110 10 second [inlined in first]\n"
                                  "120 18 first\n138 8 second [inlined in first]\n");
}

static void several_processes_need_a_choice(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    start(&story);
    story_add(&story, RECORD_PROCESS, .process = {.id = 2, .pid = 20, .name = "other"});
    add_code(&story, 1, 10, 0x100, 0x10);
    story_add(&story, RECORD_CODE, .code = {2, 20, 2, 2, 0x100, 0x10});
    story_end(&story);
    const char *word = "app";
    AUTO_FREE char *fix = render(&story, (struct query){0}, false);
    AUTO_FREE char *map = render(&story, (struct query){.processes = {&word, 1, 1}}, false);
    assert_non_null(strstr(fix, "app (10), other (20)"));
    assert_string_equal(map, "100 10 first\n");
}

static void each_address_has_its_last_owner(void **state)
{
    (void)state;
    uint64_t seed = 1;
    uint32_t owners[SPACE] = {0};
    CLEANUP(code_layout_free) struct code_layout layout = {0};
    for (uint32_t host = 1; host < 2000; host++) {
        uint64_t start = random_below(&seed, SPACE);
        uint64_t end = start + random_below(&seed, SPACE + 1 - start);
        code_layout_put(&layout, start, end, (struct code_owner){host, 0});
        for (uint64_t at = 0; at < SPACE; at++) {
            owners[at] = at >= start && at < end ? host : owners[at];
            const struct range *range = range_map_find(&layout.ranges, at);
            assert_int_equal(range ? ((struct code_owner *)range->value)->host : 0, owners[at]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_code_at_an_address_wins_unless_a_time_is_chosen),
        cmocka_unit_test(moved_code_is_named_and_bytecode_and_native_code_are_not),
        cmocka_unit_test(sampled_spans_unfold_within_their_host),
        cmocka_unit_test(several_processes_need_a_choice),
        cmocka_unit_test(each_address_has_its_last_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

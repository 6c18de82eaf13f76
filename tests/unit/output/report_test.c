#include "profile/story.h"

#include <string.h>

#include "base/units.h"
#include "output/fit.h"
#include "output/folded.h"
#include "output/report.h"
#include "output/stream.h"

#define DEEP 100000

enum form {
    TEXT,
    JSON,
    FOLDED,
    FOLDED_THREADS
};

static char *render(const struct story *story, enum form form)
{
    struct query query = {0};
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story->profile, &query, &selection));
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    struct report_options options = {0};
    memset(options.sections, true, sizeof options.sections);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (form >= FOLDED)
        folded_write(out, &view, form == FOLDED_THREADS);
    else
        (form == TEXT ? report_write_text : report_write_json)(out, &view, &options);
    fclose(out);
    return text;
}

static void hostile_names_stay_text(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story_native(&story, 1, "a;b\n\033[2J\xff\"</script>");
    story_native(&story, 2, "a:b??[2J?\"</script>");
    story_sample(&story, 0, 1, story_stack(&story, 1));
    story_sample(&story, 0, 1, story_stack(&story, 2));
    story_end(&story);
    AUTO_FREE char *text = render(&story, TEXT);
    AUTO_FREE char *json = render(&story, JSON);
    AUTO_FREE char *folded = render(&story, FOLDED_THREADS);
    assert_null(strpbrk(text, "\033\xff"));
    assert_non_null(strstr(text, "a;b??[2J?"));
    assert_non_null(strstr(json, "\"a;b\\u000a\\u001b[2J\\ufffd\\\"\\u003c/script>\""));
    assert_string_equal(folded, "app (10);main (10);a:b??[2J?\"</script> 2\n");
}

static void deep_recursion_is_short_in_text_and_whole_elsewhere(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story_native(&story, 1, "a");
    story_native(&story, 2, "b");
    AUTO_FREE uint32_t *locations = allocate_zeroed(DEEP, sizeof *locations);
    for (size_t i = 0; i < DEEP; i++)
        locations[i] = 1 + i % 2;
    story_sample(&story, 0, 1, story_add_stack(&story, locations, DEEP));
    story_end(&story);
    AUTO_FREE char *text = render(&story, TEXT);
    AUTO_FREE char *json = render(&story, JSON);
    AUTO_FREE char *folded = render(&story, FOLDED);
    assert_non_null(strstr(text, "these 2, 49,999 more times"));
    assert_in_range(strlen(text), 1, 2000);
    assert_non_null(strstr(json, "\"depth\": 99999"));
    assert_int_equal(strlen(folded), 2 * DEEP + 2);
}

static void no_line_is_wider_than_the_terminal(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    AUTO_FREE char *name = text_format("名前::%0300d", 1);
    story_function(&story, (struct function_record){1, .name = name, .file = name}, TIER_BASELINE);
    story_native(&story, 2, "std::map<std::vector<int, std::allocator<int> >, std::string>::find");
    story_add(&story, RECORD_PROBLEM, .problem = {1, PROBLEM_NOTE, name, name});
    story_sample(&story, 0, 1, story_stack(&story, 1, 2));
    story_sample(&story, 0, 2, story_stack(&story, 1, 1));
    story_end(&story);
    for (size_t width = 50; width < 140; width += 7) {
        setenv("COLUMNS", units_count(width).text, true);
        AUTO_FREE char *text = render(&story, TEXT);
        unsetenv("COLUMNS");
        for (char *rest = text; rest;)
            assert_in_range(fit_width(strsep(&rest, "\n")), 0, width);
    }
}

static void a_full_disk_is_an_error(void **state)
{
    (void)state;
    FILE *out = fopen("/dev/full", "w");
    assert_non_null(out);
    fputs("text", out);
    struct error *error = stream_finish(out, "the report");
    assert_true(error && error->fix && strstr(error->cause, "No space"));
    error_free(error);
    fclose(out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hostile_names_stay_text),
        cmocka_unit_test(deep_recursion_is_short_in_text_and_whole_elsewhere),
        cmocka_unit_test(no_line_is_wider_than_the_terminal),
        cmocka_unit_test(a_full_disk_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

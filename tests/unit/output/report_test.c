#include "profile/story.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "output/fit.h"
#include "output/rendering.h"
#include "output/stream.h"

#define DEEP 100000

static char *render_by(const struct story *story, enum form form, enum grouping by)
{
    struct query query = {.by = by};
    CLEANUP(selection_free) struct selection selection;
    assert_ok(selection_make(&story->profile, &query, &selection));
    return render_selection(&selection, form);
}

static char *render(const struct story *story, enum form form)
{
    return render_by(story, form, BY_FUNCTION);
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
    assert_in_range(strlen(text), 1, 3000);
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

static void a_closed_pipe_is_no_error_now_or_later(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    FILE *out = fdopen(ends[1], "w");
    assert_non_null(out);
    fputs("text", out);
    assert_ok(stream_finish(out, "the report"));
    assert_false(ferror(out));
    assert_int_equal(fclose(out), 0);
}

static void add_samples(struct story *story, uint32_t stack, size_t count)
{
    while (count--)
        story_sample(story, 0, 1, stack);
}

static char *render_table(const struct story *story)
{
    AUTO_FREE char *text = render(story, TEXT);
    const char *start = strstr(text, "\nSamples");
    return text_copy_n(start, strstr(start, "\nCall tree") - start);
}

static size_t column_of(const char *text, const char *word)
{
    const char *found = strstr(text, word);
    assert_non_null(found);
    return found - (const char *)memrchr(text, '\n', found - text);
}

static void long_names_leave_a_pipes_columns_in_line(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    AUTO_FREE char *name = text_format("long%0300d", 1);
    story_function(&story, (struct function_record){1, .name = name, .file = "a.c"}, TIER_NATIVE);
    story_function(&story, (struct function_record){2, .name = "f", .file = "b.c"}, TIER_NATIVE);
    add_samples(&story, story_stack(&story, 1, 2), 1);
    story_end(&story);
    AUTO_FREE char *table = render_table(&story);
    assert_int_equal(column_of(table, name), column_of(table, "Function"));
    assert_int_equal(column_of(table, "a.c"), column_of(table, "Where"));
    assert_int_equal(column_of(table, "b.c"), column_of(table, "Where"));
}

static void only_a_screen_is_spared_the_small_callers(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    story_start(&story);
    story_native(&story, 1, "leaf");
    story_native(&story, 2, "modest");
    story_native(&story, 3, "tiny");
    add_samples(&story, story_stack(&story, 1), 1600);
    add_samples(&story, story_stack(&story, 2, 1), 60);
    add_samples(&story, story_stack(&story, 3, 1), 1);
    for (uint32_t id = 100; id < 160; id++) {
        AUTO_FREE char *name = text_format("small%u", id);
        story_native(&story, id, name);
        add_samples(&story, story_stack(&story, id, 1), 5);
    }
    story_end(&story);
    AUTO_FREE char *piped = render_table(&story);
    setenv("COLUMNS", "100", true);
    AUTO_FREE char *screen = render_table(&story);
    unsetenv("COLUMNS");
    assert_true(strstr(piped, "modest") && strstr(piped, "small159") && !strstr(piped, "tiny"));
    assert_true(strstr(screen, "modest") && !strstr(screen, "small"));
    assert_non_null(strstr(screen, "60 more callers under 1% total folded"));
    assert_non_null(strstr(screen, "1 row under 0.1% hidden"));
}

static void names_lose_their_packages_before_their_middle(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"com.sun.tools.javac.code.Types.isSubtype", "…javac.code.Types.isSubtype"},
        {"v8::internal::compiler::GraphReducer::ReduceTop", "…GraphReducer::ReduceTop"},
        {"org.app.AnExceedinglyLongClassName.run", "org.app.A…glyLongClassName.run"},
        {"aFunctionWithAVeryLongPlainName (a.b.c:1)", "aFunction…gPlainName (a.b.c:1)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *fitted = fit_text(cases[i][0], 30, FIT_NAME);
        assert_string_equal(fitted, cases[i][1]);
    }
}

/* `outer` is compiled twice. The second time, `inner` is inlined in it, and is sampled there. */
static void tell_of_inlining(struct story *story, struct naming naming)
{
    story_start(story);
    story->profile.naming = naming;
    story_add(story, RECORD_RUNTIME, .runtime = {1, "vm", ""});
    story_add(story, RECORD_RUNTIME, .runtime = {1, "vm", "7"});
    story_add(story, RECORD_MODULE, .module = {.id = 1, .path = "app.jar"});
    story_add(story, RECORD_FUNCTION, .function = {1, 1, "outer", "(int)", "A.java", 10, 0, 0});
    story_add(story, RECORD_FUNCTION, .function = {2, 1, "inner", "()", "B.java", 20, 0, 0});
    story_add(story, RECORD_CODE,
              .code = {1, 0, 1, 1, 0x1000, 100, TIER_BASELINE, "C1", CODE_RECORD_COUNTED});
    story_add(story, RECORD_CODE,
              .code = {2, 0, 1, 1, 0x2000, 30, TIER_OPTIMISED, "C2", CODE_RECORD_COUNTED});
    story_add(story, RECORD_CODE, .code = {3, 0, 1, 2, 0x3000, 7, TIER_RUNTIME, "", 0});
    const struct scope scopes[] = {{1, 12, NULL}, {2, 21, NULL}};
    story_add(story, RECORD_LOCATION,
              .location = {1, 2, 8, TIER_OPTIMISED, .scopes = {scopes, COUNT_OF(scopes)}});
    add_samples(story, story_stack(story, 1), 1);
    story_end(story);
}

static void each_grouping_names_its_rows(void **state)
{
    (void)state;
    static const char *const expected[] = {
        [BY_FUNCTION] = "outer;inner 1\n",
        [BY_LINE] = "outer:12;inner:21 1\n",
        [BY_TIER] = "optimised 1\n",
        [BY_COMPILATION] = "outer [optimised, C2, #2];inner [optimised, C2, inlined, #2] 1\n",
        [BY_FILE] = "A.java;B.java 1\n",
        [BY_MODULE] = "app.jar 1\n",
        [BY_ADDRESS] = "outer @0x2008;inner @0x2008 1\n",
    };
    CLEANUP(story_free) struct story story;
    tell_of_inlining(&story, (struct naming){0});
    for (enum grouping by = 0; by < COUNT_OF(expected); by++) {
        AUTO_FREE char *folded = render_by(&story, FOLDED, by);
        assert_string_equal(folded, expected[by]);
    }
}

static void names_carry_what_was_asked_for(void **state)
{
    (void)state;
    static const struct {
        struct naming naming;
        const char *folded;
    } cases[] = {
        {{.positions = true}, "outer (A.java:10);inner (B.java:20) 1\n"},
        {{.signatures = true}, "outer(int);inner() 1\n"},
        {{true, true}, "outer(int) (A.java:10);inner() (B.java:20) 1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(story_free) struct story story;
        tell_of_inlining(&story, cases[i].naming);
        AUTO_FREE char *folded = render(&story, FOLDED);
        assert_string_equal(folded, cases[i].folded);
    }
}

static void the_jit_section_counts_compilations_and_no_stubs(void **state)
{
    (void)state;
    CLEANUP(story_free) struct story story;
    tell_of_inlining(&story, (struct naming){0});
    AUTO_FREE char *text = render(&story, TEXT);
    AUTO_FREE char *json = render(&story, JSON);
    assert_non_null(strstr(text, "Runtimes   vm 7\n"));
    assert_non_null(strstr(text, "2 methods compiled, to 130 B of code"));
    assert_non_null(strstr(text, "100 B  baseline   C1"));
    assert_non_null(strstr(text, "1 baseline, 1 optimised"));
    assert_non_null(strstr(json, "\"code_bytes\": 130"));
    assert_non_null(strstr(json, "\"compilations\": 2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hostile_names_stay_text),
        cmocka_unit_test(deep_recursion_is_short_in_text_and_whole_elsewhere),
        cmocka_unit_test(no_line_is_wider_than_the_terminal),
        cmocka_unit_test(a_full_disk_is_an_error),
        cmocka_unit_test(a_closed_pipe_is_no_error_now_or_later),
        cmocka_unit_test(long_names_leave_a_pipes_columns_in_line),
        cmocka_unit_test(only_a_screen_is_spared_the_small_callers),
        cmocka_unit_test(names_lose_their_packages_before_their_middle),
        cmocka_unit_test(each_grouping_names_its_rows),
        cmocka_unit_test(names_carry_what_was_asked_for),
        cmocka_unit_test(the_jit_section_counts_compilations_and_no_stubs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "import/import.h"
#include "testing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/summary.h"
#include "output/terminal.h"
#include "trace/writer.h"

#define NATIVE_FUNCTIONS 10
#define MANAGED_FUNCTIONS 7

#define add(batch, ...) batch_add(batch, &(struct record){__VA_ARGS__})

/* Each function is a stack of its own, and has fewer samples than the one before. */
static void add_function(struct batch *batch, uint32_t id)
{
    bool managed = id > NATIVE_FUNCTIONS;
    AUTO_FREE char *name = text_format("%s%u", managed ? "mine" : "compiler", id);
    struct scope scope = {.function = id};
    add(batch, RECORD_FUNCTION,
        .function = {.id = id, .name = name, .flags = managed ? FUNCTION_MANAGED : 0});
    add(batch, RECORD_LOCATION, .location = {.id = id, .scopes = {&scope, 1}});
    add(batch, RECORD_STACK, .stack = {id, 0, {&id, 1}});
    for (uint32_t i = id; i < 100; i++)
        add(batch, RECORD_SAMPLE, .sample = {.thread = 1, .stack = id, .event = 1});
}

/* Frees the batch. */
static char *summarise_batch(struct batch *batch)
{
    add(batch, RECORD_END, .end = {0});
    AUTO_CLOSE int file = memfd_create("recording", 0);
    struct trace_writer *writer;
    assert_ok(trace_writer_open(file, &writer));
    assert_ok(trace_writer_append(writer, &batch, 1));
    trace_writer_free(writer);
    batch_free(batch);

    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    CLEANUP(profile_free) struct profile profile;
    profile_init(&profile);
    assert_ok(import_profile(&profile, NULL, path));
    profile_finish(&profile);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_ok(summary_print(out, &profile, path));
    fclose(out);
    return text;
}

static char *summarise(uint32_t functions, uint64_t lost)
{
    struct batch *batch = batch_new();
    add(batch, RECORD_EVENT, .event = {1, "cpu", "nanoseconds", 1000, 0});
    add(batch, RECORD_PROBLEM, .problem = {1, PROBLEM_LOST, "a ring was full", "Slow down."});
    add(batch, RECORD_LOST, .lost = {0, 1, lost});
    for (uint32_t id = 1; id <= functions; id++)
        add_function(batch, id);
    return summarise_batch(batch);
}

static void managed_functions_are_not_crowded_out(void **state)
{
    (void)state;
    AUTO_FREE char *text = summarise(NATIVE_FUNCTIONS + MANAGED_FUNCTIONS, 0);
    const char *gap = strstr(text, "managed code only");
    assert_true(gap && strstr(text, "compiler8") && !strstr(gap, "compiler"));
    assert_true(gap && strstr(gap, "mine11") && strstr(gap, "mine15") && !strstr(text, "mine16"));
    assert_non_null(strstr(text, "jitsight report /proc/self/fd/"));

    AUTO_FREE char *native = summarise(NATIVE_FUNCTIONS, 0);
    assert_true(!strstr(native, "managed") && !strstr(native, "compiler9"));
}

static void only_a_problem_that_matters_gets_a_line(void **state)
{
    (void)state;
    AUTO_FREE char *slight = summarise(NATIVE_FUNCTIONS, 2);
    AUTO_FREE char *grave = summarise(NATIVE_FUNCTIONS, 20);
    assert_true(strstr(slight, "2 lost") && !strstr(slight, "a ring was full"));
    assert_true(strstr(grave, "20 samples lost: a ring was full") && strstr(grave, "Slow down."));
}

static void an_empty_recording_says_what_to_do(void **state)
{
    (void)state;
    AUTO_FREE char *text = summarise(0, 0);
    assert_true(strstr(text, "0 cpu samples") && strstr(text, "too brief"));
}

static void idle_threads_do_not_drown_a_wall_summary(void **state)
{
    (void)state;
    struct batch *batch = batch_new();
    add(batch, RECORD_EVENT, .event = {1, "wall", "nanoseconds", 1000, 0});
    add(batch, RECORD_CPU_TIME, .cpu_time = {.user_ns = 5, .kernel_ns = 5});
    add_function(batch, 1);
    add(batch, RECORD_SAMPLE,
        .sample = {.thread = 1,
                   .stack = 1,
                   .event = 1,
                   .repeats = 98,
                   .state = THREAD_BLOCKED,
                   .call = "read"});
    for (uint32_t thread = 2; thread < 12; thread++)
        add(batch, RECORD_SAMPLE,
            .sample = {.thread = thread,
                       .stack = 1,
                       .event = 1,
                       .repeats = 197,
                       .state = THREAD_BLOCKED,
                       .call = "futex"});
    AUTO_FREE char *text = summarise_batch(batch);
    assert_true(strstr(text, "2,178 wall samples") && strstr(text, "50.0% blocked (50.0% read)"));
    assert_true(strstr(text, "10 idle") && !strstr(text, "futex") && !strstr(text, "unseen"));
}

static bool is_coloured(FILE *out)
{
    char *text;
    size_t size;
    struct terminal terminal = terminal_for(out);
    terminal.out = open_memstream(&text, &size);
    terminal_put(&terminal, style_of_tier(TIER_OPTIMISED), "word");
    fclose(terminal.out);
    bool coloured = strcmp(text, "\033[32mword\033[0m") == 0;
    assert_true(coloured || strcmp(text, "word") == 0);
    free(text);
    return coloured;
}

static void colour_needs_a_terminal_that_wants_it(void **state)
{
    (void)state;
    FILE *screen = fdopen(posix_openpt(O_RDWR | O_NOCTTY), "w");
    FILE *file = tmpfile();
    assert_true(screen && file);
    unsetenv("NO_COLOR");
    setenv("TERM", "xterm", true);
    assert_true(is_coloured(screen));
    assert_false(is_coloured(file));
    setenv("NO_COLOR", "1", true);
    assert_false(is_coloured(screen));
    unsetenv("NO_COLOR");
    setenv("TERM", "dumb", true);
    assert_false(is_coloured(screen));
    fclose(screen);
    fclose(file);
}

int main(void)
{
    unsetenv("COLUMNS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(managed_functions_are_not_crowded_out),
        cmocka_unit_test(only_a_problem_that_matters_gets_a_line),
        cmocka_unit_test(an_empty_recording_says_what_to_do),
        cmocka_unit_test(idle_threads_do_not_drown_a_wall_summary),
        cmocka_unit_test(colour_needs_a_terminal_that_wants_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

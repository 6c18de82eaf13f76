#include "testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "cli/help.h"

/* Each option writes itself into a log, which so shows what was applied and in which order. */
struct settings {
    int unrelated;
    struct buffer log;
};

static struct error *log_value(void *log, const char *value)
{
    buffer_add_format(log, "[%s]", value ? value : "flag");
    return NULL;
}

static struct error *choose_colour(void *log, const char *value)
{
    size_t index;
    TRY(option_choose(value, (const char *const[]){"red", "green", "blue", NULL}, &index));
    buffer_add_format(log, "[%zu]", index);
    return NULL;
}

static const struct command_option options[] = {
    {"output", 'o', "FILE", "Where to write.", log_value},
    {"quiet", 'q', NULL, "Say less.", log_value},
    {"colour-of-the-background", 0, "NAME",
     "A help that is so long that it cannot stand on one line of a terminal, and is folded.",
     choose_colour},
    {0},
};

static const struct command reader = {
    .name = "read",
    .summary = "read files",
    .usages = (const char *const[]){"[FILE...]", NULL},
    .groups =
        (const struct option_group[]){{"Options", options, offsetof(struct settings, log)}, {0}},
    .examples = (const struct command_example[]){{"read -q x", "Read quietly."}, {0}},
};

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

/* The outcome is the log and then the operands, or the error. */
static void assert_outcome(const struct command *command, char **words, const char *expected)
{
    struct settings settings = {0};
    struct error *error = command_parse(command, words, &settings);
    if (error)
        buffer_add_format(&settings.log, "%s. %s", error->cause, error->fix ? error->fix : "");
    for (size_t i = 0; !error && words[i]; i++)
        buffer_add_format(&settings.log, " %s", words[i]);
    assert_string_equal(buffer_text(&settings.log), expected);
    error_free(error);
    buffer_free(&settings.log);
}

static void values_may_be_joined_or_apart(void **state)
{
    (void)state;
    assert_outcome(&reader, WORDS("--output=a=b", "--output", "-q", "-oc", "-o", "d", "--output="),
                   "[a=b][-q][c][d][]");
}

static void options_stand_before_or_after_operands(void **state)
{
    (void)state;
    assert_outcome(&reader, WORDS("one", "-q", "-", "-o", "x", "--", "-q", "--"),
                   "[flag][x] one - -q --");
}

static void a_program_keeps_its_own_options(void **state)
{
    (void)state;
    struct command runner = reader;
    runner.runs_program = true;
    assert_outcome(&runner, WORDS("-q", "ls", "-o", "--", "--help"), "[flag] ls -o -- --help");
    assert_false(command_asks_help(&runner, WORDS("ls", "--help")));
    assert_true(command_asks_help(&runner, WORDS("-o", "x", "--help", "ls")));
}

static void help_is_not_seen_in_a_value_or_an_operand(void **state)
{
    (void)state;
    assert_true(command_asks_help(&reader, WORDS("file", "--wrong", "-h")));
    assert_false(command_asks_help(&reader, WORDS("-o", "--help")));
    assert_false(command_asks_help(&reader, WORDS("--", "--help")));
}

static void a_slip_gets_a_suggestion_and_nonsense_gets_none(void **state)
{
    (void)state;
    assert_outcome(&reader, WORDS("--ouptut=x"),
                   "read has no option '--ouptut'. Did you mean --output?");
    assert_outcome(&reader, WORDS("-quiet"), "read has no option '-quiet'. Did you mean --quiet?");
    assert_outcome(&reader, WORDS("--zebra"), "read has no option '--zebra'. ");
    assert_outcome(&reader, WORDS("--=x"), "read has no option '--'. ");
}

static void a_wrong_value_names_its_option(void **state)
{
    (void)state;
    assert_outcome(&reader, WORDS("-o"), "-o needs a value (FILE). ");
    assert_outcome(&reader, WORDS("--quiet=1"), "--quiet takes no value. ");
    assert_outcome(&reader, WORDS("--colour-of-the-background", "gren"),
                   "--colour-of-the-background: 'gren' is not known. Did you mean green? Choose "
                   "red, green or blue.");
}

static void help_shows_every_option_within_eighty_columns(void **state)
{
    (void)state;
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    help_print_command(out, &reader);
    fclose(out);
    assert_non_null(strstr(text, "Usage: jitsight read [FILE...]\n"));
    assert_non_null(strstr(text, "  -o, --output FILE       Where to write.\n"));
    assert_non_null(strstr(text, "--colour-of-the-background NAME\n"));
    assert_non_null(strstr(text, "  jitsight read -q x\n      Read quietly.\n"));
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1)
        assert_in_range(strcspn(line, "\n"), 0, 80);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_may_be_joined_or_apart),
        cmocka_unit_test(options_stand_before_or_after_operands),
        cmocka_unit_test(a_program_keeps_its_own_options),
        cmocka_unit_test(help_is_not_seen_in_a_value_or_an_operand),
        cmocka_unit_test(a_slip_gets_a_suggestion_and_nonsense_gets_none),
        cmocka_unit_test(a_wrong_value_names_its_option),
        cmocka_unit_test(help_shows_every_option_within_eighty_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

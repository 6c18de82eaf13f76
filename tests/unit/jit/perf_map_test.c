#include "testing.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "code_log.h"
#include "jit/perf_map.h"

#define SAMPLES SOURCE_DIR "/../shared/formats/perf-map/"

/* "ADDRESS+SIZE=NAME|" for each load, and then the count of bad lines. */
static char *read_in_pieces(const char *text, size_t size, size_t piece)
{
    CLEANUP(code_log_free) struct code_log log = {0};
    CLEANUP(perf_map_reader_free) struct perf_map_reader reader = {.reloads_shortened = true};
    for (size_t at = 0; at < size; at += piece)
        perf_map_feed(&reader, text + at, MIN(piece, size - at), code_log_sink(&log));
    struct buffer out = {0};
    vector_each (event, &log.events)
        buffer_add_format(&out, "%" PRIx64 "+%x=%s|", event->code->address, event->code->size,
                          event->code->label);
    buffer_add_format(&out, "%" PRIu64 "%s", reader.bad_lines,
                      perf_map_is_cut_off(&reader) ? " cut" : "");
    return buffer_text(&out);
}

static void assert_reads(const char *text, const char *expected)
{
    for (size_t piece = 1; piece < strlen(text) * 3; piece *= 3) {
        AUTO_FREE char *result = read_in_pieces(text, strlen(text), piece);
        assert_string_equal(result, expected);
    }
}

static void untidy_files_read_like_clean_ones(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "a0 1f int f(a, b)\nb0 2 g\n",
        "0xa0 1f int f(a, b)\n0x00000000000000B0 0X0002 g\n",
        "\357\273\277a0 1f int f(a, b)\r\n\r\nb0 2 g\r\n",
        "# note\n  a0\t1f   int f(a, b) \n\n \nc0 0 empty\nb0 2 g\n",
        "a0 1f int f(a, b)\rb0 2 g\r",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_reads(forms[i], "a0+1f=int f(a, b)|b0+2=g|0");
}

static void a_bad_line_costs_only_itself(void **state)
{
    (void)state;
    static const char *const lines[] = {
        " Script:~ a.js:1",
        "a0",
        "a0 10",
        "a0 10 ",
        "ag 10 f",
        "a0 -1 f",
        "0x 10 f",
        "a0 10z f",
        "a0 40000001 f",
        "10000000000000000 1 f",
        "fffffffffffffffe 10 f",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        AUTO_FREE char *text = text_format("1 1 a\n%s\n2 1 b\n", lines[i]);
        assert_reads(text, "1+1=a|2+1=b|1");
    }
    AUTO_FREE char *long_line = text_format("1 1 %0*d\n2 1 b\n", (int)PERF_MAP_LINE_LIMIT, 0);
    assert_reads(long_line, "2+1=b|1");
}

static void a_block_over_the_last_ones_jump_only_shortens_it(void **state)
{
    (void)state;
    assert_reads("10 20 a\n2b 9 b\n", "10+20=a|10+1b=a|2b+9=b|0");
    assert_reads("10 20 a\n20 9 b\n", "10+20=a|20+9=b|0");
    assert_reads("10 5 a\n10 9 b\n", "10+5=a|10+9=b|0");
}

static void an_unfinished_line_names_nothing(void **state)
{
    (void)state;
    assert_reads("1 1 a\n2 1 half a na", "1+1=a|0 cut");
}

static void loads_are_untimed_and_bad_lines_are_placed(void **state)
{
    (void)state;
    CLEANUP(code_log_free) struct code_log log = {0};
    CLEANUP(perf_map_reader_free) struct perf_map_reader reader = {.time = 9, .since = 5};
    const char text[] = "1 1 a\r\n\r\n3 1 b\0c\r\nodd\r\n";
    perf_map_feed(&reader, text, sizeof text - 1, code_log_sink(&log));
    assert_int_equal(log.events.count, 1);
    assert_int_equal(log.events.items[0].flags, CODE_EVENT_UNTIMED);
    assert_int_equal(log.events.items[0].time, 9);
    assert_int_equal(log.events.items[0].since, 5);
    assert_int_equal(reader.bad_lines, 2);
    assert_int_equal(reader.first_bad_line, 3);
}

static void the_result_never_depends_on_the_pieces(void **state)
{
    (void)state;
    static const char alphabet[] = "0af9x  \n\r#g";
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        char text[200];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = alphabet[random_below(&seed, sizeof alphabet)];
        AUTO_FREE char *whole = read_in_pieces(text, sizeof text, sizeof text);
        AUTO_FREE char *pieces = read_in_pieces(text, sizeof text, 1 + random_below(&seed, 20));
        assert_string_equal(whole, pieces);
    }
}

static void real_maps_give_their_known_totals(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        size_t loads;
        size_t bad_lines;
    } maps[] = {
        {SAMPLES "nodejs-perf-map", 28, 0},
        {SAMPLES "nodejs-perf-map-regression", 2, 1},
        {SAMPLES "perf-1.map", 2, 3},
        {SAMPLES "perf-42.map", 2268, 0},
    };
    if (access(SAMPLES, R_OK) != 0) {
        print_message("no sample files in " SAMPLES "\n");
        skip();
    }
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        CLEANUP(buffer_free) struct buffer text = {0};
        CLEANUP(code_log_free) struct code_log log = {0};
        CLEANUP(perf_map_reader_free) struct perf_map_reader reader = {0};
        assert_ok(file_read(maps[i].path, MIB, &text));
        perf_map_feed(&reader, text.bytes, text.size, code_log_sink(&log));
        assert_false(perf_map_is_cut_off(&reader));
        assert_int_equal(log.events.count, maps[i].loads);
        assert_int_equal(reader.bad_lines, maps[i].bad_lines);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untidy_files_read_like_clean_ones),
        cmocka_unit_test(a_bad_line_costs_only_itself),
        cmocka_unit_test(a_block_over_the_last_ones_jump_only_shortens_it),
        cmocka_unit_test(an_unfinished_line_names_nothing),
        cmocka_unit_test(loads_are_untimed_and_bad_lines_are_placed),
        cmocka_unit_test(the_result_never_depends_on_the_pieces),
        cmocka_unit_test(real_maps_give_their_known_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

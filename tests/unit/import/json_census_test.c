/* A count above the parser's would refuse a file that is within the limits. */
#include "import/json_census.h"

#include <sys/mman.h>

#include "import/json_document.h"
#include "testing.h"

#define DEPTH_MOST 6

struct writer {
    struct buffer text;
    unsigned seed;
    int64_t deepest;
    uint64_t deepest_offset;
};

#define PICK(writer, choices) ((choices)[rand_r(&(writer)->seed) % COUNT_OF(choices)])

static void write_text(struct writer *writer)
{
    static const char *const parts[] = {"\\\\", "\\\\", "\\\"", "\\n", "a", "[", "}", ", 1", "é"};
    buffer_add_byte(&writer->text, '"');
    for (int left = rand_r(&writer->seed) % 50; left; left--)
        buffer_add_text(&writer->text, PICK(writer, parts));
    buffer_add_byte(&writer->text, '"');
}

static void write_value(struct writer *writer, int64_t depth)
{
    static const char *const blanks[] = {"", "", " ", "\r\n\t"};
    static const char *const words[] = {"0", "-12.5E+3", "true", "false", "null"};
    buffer_add_text(&writer->text, PICK(writer, blanks));
    char kind = "[{\"0"[depth == DEPTH_MOST ? 2 + rand_r(&writer->seed) % 2
                                            : rand_r(&writer->seed) % (depth ? 4 : 2)];
    if (kind == '"') {
        write_text(writer);
        return;
    }
    if (kind == '0') {
        buffer_add_text(&writer->text, PICK(writer, words));
        return;
    }
    buffer_add_byte(&writer->text, kind);
    if (depth == writer->deepest) {
        writer->deepest++;
        writer->deepest_offset = writer->text.size;
    }
    for (int left = rand_r(&writer->seed) % 6; left; left--) {
        if (kind == '{') {
            write_text(writer);
            buffer_add_byte(&writer->text, ':');
        }
        write_value(writer, depth + 1);
        buffer_add_text(&writer->text, left > 1 ? "," : "");
    }
    buffer_add_byte(&writer->text, kind == '{' ? '}' : ']');
}

static void assert_counts_agree(const struct writer *writer)
{
    AUTO_CLOSE int file = memfd_create("json", 0);
    assert_true(file_write_all(file, writer->text.bytes, writer->text.size));
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    struct source *source;
    assert_ok(source_open(path, &source));
    source_peek(source, 1);
    struct json_census whole = json_census_take(source, JSON_VALUE_LIMIT, writer->deepest);
    struct json_census cut = json_census_take(source, JSON_VALUE_LIMIT, writer->deepest - 1);
    CLEANUP(json_document_free) struct json_document document = {0};
    assert_ok(json_document_read(source, &document));
    source_close(source);
    assert_int_equal(whole.values, document.values.count);
    assert_int_equal(whole.depth, 0);
    assert_int_equal(cut.depth, writer->deepest);
    assert_int_equal(cut.offset, writer->deepest_offset);
}

static void counts_are_those_of_the_parser(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 500; seed++) {
        struct writer writer = {.seed = seed};
        write_value(&writer, 0);
        assert_counts_agree(&writer);
        buffer_free(&writer.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_are_those_of_the_parser)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What the writers of other tools' files mean, where the files do not say it. */
#include "testing.h"

#include <sys/mman.h>

#include "base/file.h"
#include "import/gecko/script_name.h"
#include "import/import.h"
#include "trace/describe.h"

static struct error *describe(void *text, const struct record *record)
{
    record_describe(record, text);
    buffer_add_byte(text, '\n');
    return NULL;
}

/* Whether the file's records, as `dump` prints them, hold the words. */
static bool gives(const void *bytes, size_t size, const char *words)
{
    AUTO_CLOSE int file = memfd_create("profile", 0);
    assert_true(file_write_all(file, bytes, size));
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    CLEANUP(buffer_free) struct buffer records = {0};
    struct trace_health health;
    assert_ok(import_records(path, (struct record_sink){describe, &records}, &health));
    return strstr(buffer_text(&records), words) != NULL;
}

#define WHOLE "event=1 flags=0"
#define TRUNCATED "event=1 flags=1"

static void assert_chain_gives(unsigned depth, const char *words)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    buffer_add_text(&text, "a 7 5.1: cycles:\n\t10 leaf (inlined)\n");
    for (unsigned i = 0; i < depth; i++)
        buffer_add_text(&text, "\t10 down (/bin/a)\n");
    assert_true(gives(text.bytes, text.size, words));
}

static void perf_chain_at_its_limit_is_truncated(void **state)
{
    (void)state;
    assert_chain_gives(126, WHOLE);
    assert_chain_gives(127, TRUNCATED);
    assert_chain_gives(128, WHOLE);
}

static void assert_cpuprofile_gives(unsigned depth, const char *url, const char *words)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    buffer_add_text(&text, "{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"}}");
    for (unsigned i = 1; i <= depth; i++)
        buffer_add_format(&text, ",{\"id\":%u,\"parent\":%u,\"callFrame\":{\"url\":\"%s\"}}", i + 1,
                          i, url);
    buffer_add_format(&text, "],\"samples\":[%u],\"timeDeltas\":[1]}", depth + 1);
    assert_true(gives(text.bytes, text.size, words));
}

static void cpuprofile_stack_at_its_limit_is_truncated(void **state)
{
    (void)state;
    assert_cpuprofile_gives(253, "", WHOLE);
    assert_cpuprofile_gives(254, "", TRUNCATED);
}

static void file_urls_become_paths(void **state)
{
    (void)state;
    assert_cpuprofile_gives(1, "file:///my%20app/a.js?v=2", "file=\"/my app/a.js\"");
    assert_cpuprofile_gives(1, "file:///a%00b%2", "file=\"/a%00b%2\"");
    assert_cpuprofile_gives(1, "http://a/b%20c.js?v=2", "file=\"http://a/b%20c.js?v=2\"");
    char frame[] = "f (file:///my%20app/a.js:3:4)";
    struct import_function function;
    assert_true(gecko_script_name_read(frame, false, &function));
    assert_string_equal(function.name, "f");
    assert_string_equal(function.file, "/my app/a.js");
}

#define MINUS_ONE "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"

static void negative_lines_of_pprof_are_unknown(void **state)
{
    (void)state;
    static const char profile[] = "\x0a\x02\x08\x01"                               /* a type */
                                  "\x12\x04\x08\x01\x10\x01"                       /* a sample */
                                  "\x22\x11\x08\x01\x22\x0d\x08\x01\x10" MINUS_ONE /* a location */
                                  "\x2a\x0f\x08\x01\x10\x01\x28" MINUS_ONE         /* a function */
                                  "\x32\x00\x32\x01x";                             /* the texts */
    assert_true(gives(profile, sizeof profile - 1, "file=\"\" line=0 "));
    assert_true(gives(profile, sizeof profile - 1, "scopes=1:0 "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perf_chain_at_its_limit_is_truncated),
        cmocka_unit_test(cpuprofile_stack_at_its_limit_is_truncated),
        cmocka_unit_test(file_urls_become_paths),
        cmocka_unit_test(negative_lines_of_pprof_are_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

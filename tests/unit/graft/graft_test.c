/* What a program may leave in the place of its VM's own profile. */
#include "graft/graft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "import/import.h"
#include "testing.h"
#include "trace/describe.h"
#include "trace/writer.h"

#define NOT_WRITTEN "it was not written"
#define UNKNOWN_FORMAT "nor a profile in a format that we read"

/* The working directory. Its `file` is no profile, so a note tells if it was read. */
static char folder[] = "/tmp/jitsight-graft-XXXXXX";

static int make_folder(void **unused)
{
    (void)unused;
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return -1;
    AUTO_CLOSE int file = creat("file", S_IRUSR);
    return !file_write_all(file, "?", 1) || symlink("file", "link") || mkfifo("fifo", S_IRUSR);
}

static int remove_folder(void **unused)
{
    (void)unused;
    return unlink("file") || unlink("link") || unlink("fifo") || unlink("recording") ||
           rmdir(folder);
}

static void write_recording(void)
{
    const struct record records[] = {
        {RECORD_RUN, .run = {.time = 1}},
        {RECORD_EVENT, .event = {.id = 1, .name = "cpu", .unit = "nanoseconds", .period = 1}},
        {RECORD_END, .end = {2}},
    };
    AUTO_CLOSE int file = creat("recording", S_IRUSR | S_IWUSR);
    struct batch *batch = batch_new();
    for (size_t i = 0; i < COUNT_OF(records); i++)
        batch_add(batch, &records[i]);
    struct trace_writer *writer;
    assert_ok(trace_writer_open(file, &writer));
    assert_ok(trace_writer_append(writer, &batch, 1));
    trace_writer_free(writer);
    batch_free(batch);
}

static struct error *describe(void *text, const struct record *record)
{
    record_describe(record, text);
    return NULL;
}

static bool is_noted(const char *path, const char *words)
{
    write_recording();
    struct launch_import import = {(char *)path, "the VM's own profile", "Try again."};
    assert_ok(graft_import("recording", &import, &(struct pauses){0}));
    CLEANUP(buffer_free) struct buffer records = {0};
    struct trace_health health;
    assert_ok(import_records("recording", (struct record_sink){describe, &records}, &health));
    return strstr(buffer_text(&records), words) != NULL;
}

static void only_a_regular_file_is_imported(void **state)
{
    (void)state;
    assert_true(is_noted("file", UNKNOWN_FORMAT));
    assert_true(is_noted("link", NOT_WRITTEN));
    assert_true(is_noted("fifo", NOT_WRITTEN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_regular_file_is_imported),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

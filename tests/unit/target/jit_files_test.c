#include "testing.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <x86intrin.h>

#include "base/clock.h"
#include "base/file.h"
#include "code_log.h"
#include "target/jit_files.h"

#define MAP "tmp/perf-7.map"
#define DUMP "tmp/jit-7.dump"
#define OTHER_DUMP "jit-7.dump"
#define THREADS_DUMP "jit-9-7-aBc"

/* A process whose root is a folder of the test's, and whose JIT memory is 0x1000 to 0x2000. */
struct fixture {
    char folder[32];
    struct image memory;
    struct process process;
    struct jit_files *files;
    struct code_log log;
    struct buffer names;
};

static void map_memory(struct fixture *fixture, uint64_t start)
{
    process_map(&fixture->process, (struct mapping){start, start + 0x1000, 0, &fixture->memory, 0});
}

static void start_program(struct fixture *fixture, uint64_t time)
{
    jit_files_free(fixture->files);
    fixture->process.start_time = fixture->process.exec_time = time;
    fixture->files = jit_files_new(&fixture->process);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = allocate_zeroed(1, sizeof *fixture);
    snprintf(fixture->folder, sizeof fixture->folder, "/tmp/jit-files-XXXXXX");
    assert_non_null(mkdtemp(fixture->folder));
    int root = open(fixture->folder, O_PATH | O_CLOEXEC);
    fixture->process = (struct process){.pid = 99, .inner_pid = 7, .uid = geteuid(), .root = root};
    map_memory(fixture, 0x1000);
    start_program(fixture, clock_now() - SECOND);
    return mkdirat(root, "tmp", 0700);
}

static int tear_down(void **state)
{
    AUTO_FREE struct fixture *fixture = *state;
    unlinkat(fixture->process.root, MAP, 0);
    unlinkat(fixture->process.root, DUMP, 0);
    unlinkat(fixture->process.root, OTHER_DUMP, 0);
    unlinkat(fixture->process.root, THREADS_DUMP, 0);
    unlinkat(fixture->process.root, "tmp", AT_REMOVEDIR);
    jit_files_free(fixture->files);
    process_free(&fixture->process);
    code_log_free(&fixture->log);
    buffer_free(&fixture->names);
    return rmdir(fixture->folder);
}

static void write_bytes(struct fixture *fixture, const char *path, int flags, const void *bytes,
                        size_t size)
{
    AUTO_CLOSE int file = openat(fixture->process.root, path, O_WRONLY | O_CREAT | flags, 0600);
    assert_true(file_write_all(file, bytes, size));
}

static void write_map(struct fixture *fixture, int flags, const char *text)
{
    write_bytes(fixture, MAP, flags, text, strlen(text));
}

static void write_dump(struct fixture *fixture, const char *path, uint64_t flags, uint64_t stamp)
{
    CLEANUP(buffer_free) struct buffer dump = {0};
    dump_add_header(&dump, 1, flags);
    dump_add_load(&dump, stamp, 0x1000, 16, "dumped");
    write_bytes(fixture, path, O_TRUNC, dump.bytes, dump.size);
}

/* The names that one poll yields; those that are no compilation are in brackets. */
static const char *poll_names(struct fixture *fixture)
{
    code_log_free(&fixture->log);
    jit_files_poll(fixture->files, clock_now(), code_log_sink(&fixture->log));
    fixture->names.size = 0;
    vector_each (event, &fixture->log.events)
        buffer_add_format(&fixture->names, event->code->flags & CODE_COUNTED ? "%s " : "(%s) ",
                          event->code->label);
    return buffer_text(&fixture->names);
}

static void assert_trouble(struct fixture *fixture, size_t index, const char *words)
{
    const struct error *trouble = jit_files_trouble(fixture->files, index);
    assert_non_null(trouble);
    assert_non_null(strstr(trouble->cause, words));
    assert_non_null(trouble->fix);
}

/* Makes all that has been written so far an earlier process's. */
static void reuse_pid(struct fixture *fixture)
{
    usleep(50 * 1000);
    start_program(fixture, clock_now());
}

static bool map_exists(const struct fixture *fixture)
{
    return faccessat(fixture->process.root, MAP, F_OK, 0) == 0;
}

static void a_map_is_read_as_it_grows(void **state)
{
    struct fixture *fixture = *state;
    assert_string_equal(poll_names(fixture), "");
    assert_null(jit_files_map_path(fixture->files));
    write_map(fixture, O_APPEND, "1000 10 a\n1010 10 b");
    assert_string_equal(poll_names(fixture), "a ");
    uint64_t first_poll = fixture->log.events.items[0].time;
    write_map(fixture, O_APPEND, "c\n");
    assert_string_equal(poll_names(fixture), "bc ");
    assert_int_equal(fixture->log.events.items[0].since, first_poll);
    assert_string_equal(jit_files_map_path(fixture->files), "/" MAP);
    assert_null(jit_files_trouble(fixture->files, 0));
}

static void bad_lines_and_a_cut_off_tail_are_told(void **state)
{
    struct fixture *fixture = *state;
    write_map(fixture, O_APPEND, "1000 10 a\nodd\n1010 10 b");
    jit_files_finish(fixture->files, clock_now(), code_log_sink(&fixture->log));
    assert_int_equal(fixture->log.events.count, 1);
    assert_trouble(fixture, 0, "1 bad line");
    assert_trouble(fixture, 1, "cut off");
}

static void a_stale_map_lends_no_names_even_when_it_grows(void **state)
{
    struct fixture *fixture = *state;
    write_map(fixture, O_APPEND, "1000 10 stale\n");
    reuse_pid(fixture);
    assert_string_equal(poll_names(fixture), "");
    write_map(fixture, O_APPEND, "1100 10 new\n");
    assert_string_equal(poll_names(fixture), "new ");
    jit_files_remove_map(fixture->files);
    assert_true(map_exists(fixture));
}

static void a_stale_map_that_grew_unseen_counts_from_its_first_fitting_line(void **state)
{
    struct fixture *fixture = *state;
    write_map(fixture, O_APPEND, "5000 10 stale\n");
    reuse_pid(fixture);
    write_map(fixture, O_APPEND, "1000 10 new\n8000 10 newer\n");
    assert_string_equal(poll_names(fixture), "new newer ");
}

static void a_rewritten_map_is_read_again_and_counts_nothing_twice(void **state)
{
    struct fixture *fixture = *state;
    write_map(fixture, O_TRUNC, "1000 10 kept\n1010 10 gone\n");
    assert_string_equal(poll_names(fixture), "kept gone ");
    write_map(fixture, O_TRUNC, "1000 10 kept\n1010 10 other\n1020 10 more\n");
    assert_string_equal(poll_names(fixture), "(kept) other more ");
    unlinkat(fixture->process.root, MAP, 0);
    write_map(fixture, O_TRUNC, "1030 10 replaced\n");
    assert_string_equal(poll_names(fixture), "replaced ");
}

static void names_wait_until_the_program_has_their_memory(void **state)
{
    struct fixture *fixture = *state;
    write_map(fixture, O_APPEND, "5000 10 early\n");
    assert_string_equal(poll_names(fixture), "");
    map_memory(fixture, 0x5000);
    jit_files_saw_mapping(fixture->files, "//anon");
    assert_string_equal(poll_names(fixture), "early ");
}

static void only_regular_files_of_the_user_are_read(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(mkfifoat(fixture->process.root, MAP, 0600), 0);
    write_dump(fixture, OTHER_DUMP, 0, clock_now());
    assert_int_equal(symlinkat("/" OTHER_DUMP, fixture->process.root, DUMP), 0);
    assert_string_equal(poll_names(fixture), "");
    assert_trouble(fixture, 0, "no regular file");
    assert_trouble(fixture, 1, "no regular file");

    unlinkat(fixture->process.root, MAP, 0);
    write_map(fixture, O_APPEND, "1000 10 foreign\n");
    fixture->process.uid++;
    assert_string_equal(poll_names(fixture), "");
    assert_trouble(fixture, 0, "another user");
    jit_files_remove_map(fixture->files);
    assert_true(map_exists(fixture));
}

static void a_map_of_this_run_is_removed_even_if_never_read(void **state)
{
    struct fixture *fixture = *state;
    write_map(fixture, O_APPEND, "1000 10 a\n");
    jit_files_remove_map(fixture->files);
    assert_false(map_exists(fixture));
}

static void a_dump_is_found_by_its_mapping_and_alone_counts(void **state)
{
    struct fixture *fixture = *state;
    write_dump(fixture, OTHER_DUMP, 0, clock_now());
    write_map(fixture, O_APPEND, "1000 10 mapped\n");
    jit_files_saw_mapping(fixture->files, "/jit-77.dump");
    jit_files_saw_mapping(fixture->files, "/" OTHER_DUMP);
    assert_string_equal(poll_names(fixture), "dumped (mapped) ");
    assert_string_equal(jit_files_dump_path(fixture->files), "/" OTHER_DUMP);
}

static void a_dump_may_have_a_threads_id_before_the_pid(void **state)
{
    struct fixture *fixture = *state;
    write_dump(fixture, THREADS_DUMP, 0, clock_now());
    jit_files_saw_mapping(fixture->files, "/jit-9-77-aBc");
    jit_files_saw_mapping(fixture->files, "/" THREADS_DUMP);
    assert_string_equal(poll_names(fixture), "dumped ");
}

static void an_earlier_programs_dump_lends_no_names(void **state)
{
    struct fixture *fixture = *state;
    write_dump(fixture, DUMP, 0, clock_now() - 10 * MILLISECOND);
    start_program(fixture, clock_now());
    assert_string_equal(poll_names(fixture), "");
}

static void tsc_stamps_become_monotonic_times(void **state)
{
    struct fixture *fixture = *state;
    uint64_t before = clock_now();
    uint64_t stamp = __rdtsc();
    uint64_t after = clock_now();
    write_dump(fixture, DUMP, 1, stamp);
    assert_string_equal(poll_names(fixture), "dumped ");
    assert_int_equal(fixture->log.events.items[0].flags, 0);
    assert_in_range(fixture->log.events.items[0].time, before - MILLISECOND, after + MILLISECOND);
}

static void stamps_of_an_unknown_clock_make_untimed_loads(void **state)
{
    struct fixture *fixture = *state;
    write_dump(fixture, DUMP, 0, clock_read(CLOCK_REALTIME));
    assert_string_equal(poll_names(fixture), "dumped ");
    assert_int_equal(fixture->log.events.items[0].flags, CODE_EVENT_UNTIMED);
    assert_trouble(fixture, 0, "times outside this run");
}

static void one_poll_reads_a_part_of_a_huge_file_and_finish_the_rest(void **state)
{
    enum {
        LINES = 5000
    };
    struct fixture *fixture = *state;
    CLEANUP(buffer_free) struct buffer text = {0};
    for (int i = 0; i < LINES; i++)
        buffer_add_format(&text, "1000 10 %01000d\n", i);
    write_map(fixture, O_APPEND, buffer_text(&text));
    poll_names(fixture);
    assert_in_range(fixture->log.events.count, 1, LINES / 2);
    jit_files_finish(fixture->files, clock_now(), code_log_sink(&fixture->log));
    assert_int_equal(fixture->log.events.count, LINES);
    assert_int_equal(vector_last(&fixture->log.events).since, fixture->process.exec_time);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_map_is_read_as_it_grows),
        TEST(bad_lines_and_a_cut_off_tail_are_told),
        TEST(a_stale_map_lends_no_names_even_when_it_grows),
        TEST(a_stale_map_that_grew_unseen_counts_from_its_first_fitting_line),
        TEST(a_rewritten_map_is_read_again_and_counts_nothing_twice),
        TEST(names_wait_until_the_program_has_their_memory),
        TEST(only_regular_files_of_the_user_are_read),
        TEST(a_map_of_this_run_is_removed_even_if_never_read),
        TEST(a_dump_is_found_by_its_mapping_and_alone_counts),
        TEST(a_dump_may_have_a_threads_id_before_the_pid),
        TEST(an_earlier_programs_dump_lends_no_names),
        TEST(tsc_stamps_become_monotonic_times),
        TEST(stamps_of_an_unknown_clock_make_untimed_loads),
        TEST(one_poll_reads_a_part_of_a_huge_file_and_finish_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

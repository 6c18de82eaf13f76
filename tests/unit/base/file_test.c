#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "testing.h"

#define CONTENTS "-12\n"

/* Holds `number`, `link` to it by an absolute path, and `fifo`. It is the working directory. */
static char folder[] = "/tmp/jitsight-file-XXXXXX";

static int make_folder(void **unused)
{
    (void)unused;
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return -1;
    AUTO_CLOSE int file = creat("number", 0600);
    return !file_write_all(file, CONTENTS, sizeof CONTENTS - 1) || symlink("/number", "link") ||
           mkfifo("fifo", 0600);
}

static int remove_folder(void **unused)
{
    (void)unused;
    return unlink("number") || unlink("link") || unlink("fifo") || rmdir(folder);
}

static void a_file_is_read_up_to_its_limit_and_no_further(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer contents = {0};
    assert_ok(file_read("number", sizeof CONTENTS - 1, &contents));
    assert_string_equal(buffer_text(&contents), CONTENTS);
    struct error *error = file_read("/dev/zero", MIB, &contents);
    assert_non_null(error);
    assert_true(contents.size < 2 * MIB);
    error_free(error);
}

static void a_number_needs_digits(void **state)
{
    (void)state;
    int64_t number;
    assert_true(file_read_number("number", &number));
    assert_int_equal(number, -12);
    assert_false(file_read_number("/proc/self/status", &number));
    assert_false(file_read_number("absent", &number));
}

static void only_regular_files_are_opened(void **state)
{
    (void)state;
    assert_int_equal(file_open_regular(-1, "fifo", 0), -1);
    assert_int_equal(file_open_regular(-1, "/dev/null", 0), -1);
    assert_int_equal(file_open_regular(-1, "link", O_NOFOLLOW), -1);
    assert_int_equal(errno, ELOOP);
}

static void links_resolve_below_the_given_root(void **state)
{
    (void)state;
    AUTO_CLOSE int root = open(".", O_PATH);
    AUTO_CLOSE int file = file_open_regular(root, "/../link", 0);
    char bytes[16];
    assert_int_equal(file_read_at(file, 1, bytes, sizeof bytes), 3);
    assert_memory_equal(bytes, "12\n", 3);
    assert_int_equal(file_open_regular(root, "/etc/passwd", 0), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_read_up_to_its_limit_and_no_further),
        cmocka_unit_test(a_number_needs_digits),
        cmocka_unit_test(only_regular_files_are_opened),
        cmocka_unit_test(links_resolve_below_the_given_root),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

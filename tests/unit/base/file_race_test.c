/* The linker puts this test in the kernel's place, to answer as it does during a rename. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>

#include "testing.h"

static unsigned races_left;

long __wrap_syscall(long number, ...);
long __wrap_syscall(long number, ...)
{
    assert_int_equal(number, SYS_openat2);
    if (!races_left)
        return open("/dev/null", O_PATH | O_CLOEXEC);
    races_left--;
    errno = EAGAIN;
    return -1;
}

static void a_race_is_tried_again(void **state)
{
    (void)state;
    AUTO_CLOSE int root = open("/proc", O_PATH | O_CLOEXEC);
    races_left = 3;
    AUTO_CLOSE int handle = file_open_handle(root, "/absent", 0);
    assert_true(handle >= 0);
}

/* A plain openat would find the file, outside the root. */
static void endless_races_open_nothing(void **state)
{
    (void)state;
    AUTO_CLOSE int root = open("/proc", O_PATH | O_CLOEXEC);
    races_left = UINT_MAX;
    assert_int_equal(file_open_handle(root, "/../dev/null", 0), -1);
    assert_int_equal(errno, EAGAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_is_tried_again),
        cmocka_unit_test(endless_races_open_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

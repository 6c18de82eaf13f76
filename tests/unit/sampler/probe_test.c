#include "testing.h"

#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sampler/task_probe.h"

#define GROUP_COUNT 2000
#define FIRST_GROUP 1000000000

static void a_name_cannot_pose_as_other_fields(void **state)
{
    (void)state;
    const char name[] = ") Z\nSigCgt:\tf";
    assert_int_equal(prctl(PR_SET_NAME, name), 0);
    CLEANUP(probe_close) struct probe probe = probe_of(getpid(), gettid());
    struct task_state task;
    assert_true(probe_state(&probe, &task));
    assert_string_equal(task.name, name);
    assert_true(task.runnable);
    struct task_status status;
    assert_true(probe_status(&probe, &status));
    assert_false(status.caught_signals >> (SIGHUP - 1) & 1);
}

static void take_signal(int number)
{
    (void)number;
}

static void the_status_is_read_past_a_long_list_of_groups(void **state)
{
    (void)state;
    gid_t groups[GROUP_COUNT];
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        groups[i] = FIRST_GROUP + i;
    if (setgroups(COUNT_OF(groups), groups) != 0)
        skip();
    signal(SIGUSR1, take_signal);
    CLEANUP(probe_close) struct probe probe = probe_of(getpid(), gettid());
    struct task_status status;
    assert_true(probe_status(&probe, &status));
    assert_true(status.caught_signals >> (SIGUSR1 - 1) & 1);
    assert_int_not_equal(status.code_size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_pose_as_other_fields),
        cmocka_unit_test(the_status_is_read_past_a_long_list_of_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

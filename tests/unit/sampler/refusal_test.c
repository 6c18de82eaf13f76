/* What an ordinary user meets. Each trial runs in a child, which gives up what it must not have. */
#include "testing.h"

#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampler/subject.h"

/* Locked memory is counted by the user, so root's trials take an id that nothing else uses. */
#define TRIAL_ID 61234

static void become_ordinary(void)
{
    if (getuid() == 0 &&
        (setgroups(0, NULL) != 0 || setgid(TRIAL_ID) != 0 || setuid(TRIAL_ID) != 0))
        _exit(1);
    prctl(PR_SET_DUMPABLE, 1);
}

static struct error *open_on(pid_t pid, struct sampler **sampler)
{
    return sampler_open(
        &(struct sampler_options){
            .kind = SAMPLER_PERF, .event = "cpu", .interval = MILLISECOND, .pid = pid},
        sampler);
}

static struct error *try_on(pid_t pid)
{
    struct sampler *sampler;
    return open_on(pid, &sampler);
}

/* What the trial returns, as "CAUSE. FIX", must hold `words`. */
static void assert_trial(struct error *(*trial)(void), const char *words)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        become_ordinary();
        struct error *error = trial();
        dprintf(ends[1], "%s. %s", error ? error->cause : "success",
                error && error->fix ? error->fix : "");
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, NULL, 0), child);
    char said[1024] = "";
    assert_true(read(ends[0], said, sizeof said - 1) > 0);
    close(ends[0]);
    if (!strstr(said, words))
        fail_msg("'%s' lacks '%s'", said, words);
}

static struct error *sample_under_filter(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules});
    return try_on(getpid());
}

static void a_seccomp_filter_is_named(void **state)
{
    (void)state;
    assert_trial(sample_under_filter, "a seccomp filter denies perf_event_open");
}

static struct error *sample_reaped_child(void)
{
    struct subject subject = subject_start(NULL, NULL);
    pid_t pid = subject.pid;
    subject_end(&subject);
    return try_on(pid);
}

static struct error *sample_zombie(void)
{
    struct subject subject = subject_start(NULL, NULL);
    close(subject.gate);
    siginfo_t ended;
    waitid(P_PID, subject.pid, &ended, WEXITED | WNOWAIT);
    return try_on(subject.pid);
}

static void a_dead_process_is_named(void **state)
{
    (void)state;
    assert_trial(sample_reaped_child, "there is no process");
    assert_trial(sample_zombie, "has ended");
}

static struct error *sample_parent(void)
{
    return try_on(getppid());
}

static void another_users_process_is_named(void **state)
{
    (void)state;
    if (getuid() != 0)
        skip();
    assert_trial(sample_parent, "belongs to another user (uid 0). Run jitsight as that user");
}

static void hide(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

static struct error *sample_hidden_child(void)
{
    return try_on(subject_start(hide, NULL).pid);
}

static void a_process_that_is_not_dumpable_is_named(void **state)
{
    (void)state;
    assert_trial(sample_hidden_child, "is not dumpable");
}

static void spin(void)
{
    subject_spin(100 * MILLISECOND);
}

static struct error *sample_twice_without_locked_memory(void)
{
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0});
    struct subject subject = subject_start(NULL, spin);
    struct sampler *samplers[2];
    struct tally tallies[2] = {0};
    TRY(open_on(subject.pid, &samplers[0]));
    TRY(open_on(subject.pid, &samplers[1]));
    subject_release(&subject);
    tally_until_end(&tallies[0], samplers[0], &subject);
    tally_round(&tallies[1], samplers[1]);
    if (!tallies[0].with_stack || !tallies[1].with_stack)
        return error_new("no samples");
    const struct error *caveat = sampler_info(samplers[1])->caveat;
    return error_new("both work; %s", caveat ? caveat->fix : "no caveat");
}

static void two_samplers_share_a_budget_without_a_memlock_limit(void **state)
{
    (void)state;
    /* Other tests may be using an ordinary user's budget. */
    if (getuid() != 0)
        skip();
    assert_trial(sample_twice_without_locked_memory, "both work; Raise the limit on locked memory");
}

static struct error *sample_with_few_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 4;
    setrlimit(RLIMIT_NOFILE, &limit);
    return try_on(getpid());
}

static void a_low_soft_limit_on_descriptors_is_raised(void **state)
{
    (void)state;
    assert_trial(sample_with_few_descriptors, "success");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seccomp_filter_is_named),
        cmocka_unit_test(a_dead_process_is_named),
        cmocka_unit_test(another_users_process_is_named),
        cmocka_unit_test(a_process_that_is_not_dumpable_is_named),
        cmocka_unit_test(two_samplers_share_a_budget_without_a_memlock_limit),
        cmocka_unit_test(a_low_soft_limit_on_descriptors_is_raised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

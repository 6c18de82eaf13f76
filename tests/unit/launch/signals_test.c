/* The test is the shell, its child is a recorder on a terminal, and the program is this file again.
 */
#include "testing.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/signals.h"

#define PATIENCE_MILLISECONDS 30000
/* Higher than the others, so that it is passed on and taken after them. */
#define FENCE SIGRTMAX
#define READY 0
#define NOTHING (-1)

/* The program writes each signal that it gets to standard output, as a byte. */
static void tell(int number)
{
    unsigned char byte = number;
    if (write(STDOUT_FILENO, &byte, 1) != 1)
        _exit(1);
}

static _Noreturn void be_program(const char *habit)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGQUIT, FENCE};
    struct sigaction action = {.sa_handler = tell};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    if (strcmp(habit, "catches-stop") == 0)
        sigaction(SIGTSTP, &action, NULL);
    if (strcmp(habit, "own-group") == 0)
        setpgid(0, 0);
    if (strcmp(habit, "signals-parent") == 0)
        kill(getppid(), SIGUSR1);
    tell(READY);
    if (strcmp(habit, "closes-output") == 0) {
        close(STDOUT_FILENO);
        pause();
        _exit(0);
    }
    /* It lives until the test stops listening. */
    while (poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, -1) != 1)
        continue;
    _exit(0);
}

static _Noreturn void be_recorder(char *habit)
{
    struct launch *launch;
    struct signals *signals;
    enum launch_status status;
    if (launch_start((char *[]){"/proc/self/exe", habit, NULL}, environ, &launch) ||
        signals_open(launch, NULL, &signals) || launch_release(launch, &status))
        _exit(LAUNCH_FAILED);
    launch_leave_streams();
    while (!launch_reap(launch)) {
        poll(&(struct pollfd){.fd = signals_descriptor(signals), .events = POLLIN}, 1, -1);
        signals_handle(signals);
        signals_follow_stop(signals);
    }
    signals_close(signals);
    _exit(launch_exit_status(launch));
}

struct job {
    pid_t recorder;
    int heard;
    int keyboard; /* -1 without a terminal */
};

static int hear(const struct job *job)
{
    unsigned char byte;
    struct pollfd wait = {.fd = job->heard, .events = POLLIN};
    return poll(&wait, 1, PATIENCE_MILLISECONDS) == 1 && read(job->heard, &byte, 1) == 1 ? byte
                                                                                         : NOTHING;
}

static struct job job_start(char *habit, bool on_terminal)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    struct job job = {.heard = ends[0], .keyboard = -1};
    if (on_terminal) {
        job.keyboard = posix_openpt(O_RDWR | O_NOCTTY);
        assert_int_equal(unlockpt(job.keyboard), 0);
    }
    job.recorder = fork();
    if (job.recorder == 0) {
        signal(SIGTSTP, SIG_DFL);
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        close(ends[1]);
        if (on_terminal ? setsid() < 0 || open(ptsname(job.keyboard), O_RDWR) < 0
                        : setpgid(0, 0) != 0)
            _exit(LAUNCH_FAILED);
        close_descriptor_at(&job.keyboard);
        be_recorder(habit);
    }
    close(ends[1]);
    assert_int_equal(hear(&job), READY);
    return job;
}

static void job_end(struct job *job)
{
    close(job->heard);
    close_descriptor_at(&job->keyboard);
    assert_int_equal(waitpid(job->recorder, NULL, 0), job->recorder);
}

#define JOB(name, habit, on_terminal) \
    CLEANUP(job_end) struct job name = job_start(habit, on_terminal)

static void assert_nothing_more(const struct job *job)
{
    kill(job->recorder, FENCE);
    assert_int_equal(hear(job), FENCE);
}

static void hold(const struct job *job)
{
    kill(job->recorder, SIGSTOP);
    assert_int_equal(waitpid(job->recorder, NULL, WUNTRACED), job->recorder);
}

static void signals_to_the_recorder_are_passed_on(void **state)
{
    (void)state;
    JOB(job, "plain", false);
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        kill(job.recorder, numbers[i]);
        assert_int_equal(hear(&job), numbers[i]);
    }
    assert_nothing_more(&job);
}

/* The recorder is held until the first has arrived, since two pending signals would merge. */
static void ctrl_c_arrives_once(void **state)
{
    (void)state;
    JOB(job, "plain", true);
    hold(&job);
    assert_int_equal(write(job.keyboard, "\003", 1), 1);
    assert_int_equal(hear(&job), SIGINT);
    kill(job.recorder, SIGCONT);
    assert_nothing_more(&job);
}

static void a_signal_to_the_group_arrives_once(void **state)
{
    (void)state;
    JOB(job, "plain", false);
    hold(&job);
    kill(-job.recorder, SIGTERM);
    assert_int_equal(hear(&job), SIGTERM);
    kill(job.recorder, SIGCONT);
    assert_nothing_more(&job);
    kill(job.recorder, SIGTERM);
    assert_int_equal(hear(&job), SIGTERM);
}

static void ctrl_c_reaches_a_program_that_made_its_own_group(void **state)
{
    (void)state;
    JOB(job, "own-group", true);
    assert_int_equal(write(job.keyboard, "\003", 1), 1);
    assert_int_equal(hear(&job), SIGINT);
    assert_nothing_more(&job);
}

static void a_hang_up_that_only_we_are_told_of_is_passed_on(void **state)
{
    (void)state;
    JOB(job, "plain", true);
    close_descriptor_at(&job.keyboard);
    assert_int_equal(hear(&job), SIGHUP);
}

static void what_the_program_sends_its_parent_does_not_come_back(void **state)
{
    (void)state;
    JOB(job, "signals-parent", false);
    assert_nothing_more(&job);
}

static void the_job_stops_and_continues_as_one(void **state)
{
    (void)state;
    JOB(job, "plain", false);
    for (int time = 0; time < 2; time++) {
        kill(time ? job.recorder : -job.recorder, SIGTSTP);
        int status;
        assert_int_equal(waitpid(job.recorder, &status, WUNTRACED), job.recorder);
        assert_true(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTSTP);
        kill(time ? job.recorder : -job.recorder, SIGCONT);
        assert_nothing_more(&job);
    }
}

static void the_recorder_does_not_stop_if_the_program_does_not(void **state)
{
    (void)state;
    JOB(job, "catches-stop", false);
    kill(-job.recorder, SIGTSTP);
    assert_int_equal(hear(&job), SIGTSTP);
    assert_nothing_more(&job);
}

static void the_program_outlives_a_killed_recorder(void **state)
{
    (void)state;
    JOB(job, "plain", false);
    kill(job.recorder, SIGKILL);
    siginfo_t ended;
    assert_int_equal(waitid(P_PID, job.recorder, &ended, WEXITED | WNOWAIT), 0);
    kill(-job.recorder, SIGUSR1);
    assert_int_equal(hear(&job), SIGUSR1);
}

static void a_reader_sees_the_program_close_its_output(void **state)
{
    (void)state;
    JOB(job, "closes-output", false);
    struct pollfd wait = {.fd = job.heard};
    int hung_up = poll(&wait, 1, PATIENCE_MILLISECONDS);
    kill(-job.recorder, SIGKILL);
    assert_int_equal(hung_up, 1);
}

static void after_an_attach_an_interrupt_means_stop_and_a_resize_does_not(void **state)
{
    (void)state;
    struct signals *signals;
    assert_ok(signals_open(NULL, NULL, &signals));
    raise(SIGWINCH);
    raise(SIGPIPE);
    assert_false(signals_handle(signals));
    raise(SIGINT);
    assert_true(signals_handle(signals));
    raise(SIGTERM);
    signals_close(signals);
}

int main(int count, char **words)
{
    if (count > 1)
        be_program(words[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signals_to_the_recorder_are_passed_on),
        cmocka_unit_test(ctrl_c_arrives_once),
        cmocka_unit_test(a_signal_to_the_group_arrives_once),
        cmocka_unit_test(ctrl_c_reaches_a_program_that_made_its_own_group),
        cmocka_unit_test(a_hang_up_that_only_we_are_told_of_is_passed_on),
        cmocka_unit_test(what_the_program_sends_its_parent_does_not_come_back),
        cmocka_unit_test(the_job_stops_and_continues_as_one),
        cmocka_unit_test(the_recorder_does_not_stop_if_the_program_does_not),
        cmocka_unit_test(the_program_outlives_a_killed_recorder),
        cmocka_unit_test(a_reader_sees_the_program_close_its_output),
        cmocka_unit_test(after_an_attach_an_interrupt_means_stop_and_a_resize_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

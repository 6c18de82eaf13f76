/* What a stop does to a child that is asleep in a call. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "sampler/suspend_hold.h"
#include "sampler/task_probe.h"
#include "testing.h"

#define TIMEOUT_SECONDS 600
#define REMAINING (50 * MILLISECOND)

enum outcome {
    TIMED_OUT,
    INTERRUPTED,
    WOKEN,
    CONFUSED
};

struct sleeper {
    pid_t pid;
    int socket; /* a byte wakes it */
    struct holds holds;
};

static enum outcome outcome_of(long result)
{
    return result > 0                   ? WOKEN
           : !result || errno == EAGAIN ? TIMED_OUT
           : errno == EINTR             ? INTERRUPTED
                                        : CONFUSED;
}

static enum outcome in_epoll(int socket)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event);
    return outcome_of(epoll_wait(poller, &event, 1, TIMEOUT_SECONDS * 1000));
}

static enum outcome in_sigtimedwait(int socket)
{
    (void)socket;
    sigset_t none;
    sigemptyset(&none);
    return outcome_of(sigtimedwait(&none, NULL, &(struct timespec){TIMEOUT_SECONDS, 0}));
}

static enum outcome in_recv(int socket)
{
    struct timeval timeout = {TIMEOUT_SECONDS, 0};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    char byte;
    return outcome_of(recv(socket, &byte, 1, 0));
}

static void take_signal(int number)
{
}

static void start(struct sleeper *sleeper, enum outcome (*sleep_in)(int))
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    *sleeper = (struct sleeper){.pid = fork(), .socket = ends[0]};
    if (!sleeper->pid) {
        close(ends[0]);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = take_signal}, NULL);
        _exit(sleep_in(ends[1]));
    }
    close(ends[1]);
    AUTO_FREE char *path = text_format("/proc/%d/stat", sleeper->pid);
    for (char state = 0; state != 'S'; usleep(1000)) {
        FILE *file = fopen(path, "r");
        assert_int_equal(fscanf(file, "%*d (%*[^)]) %c", &state), 1);
        fclose(file);
    }
}

/* Stops it, and lets it go as one that has all but `remaining` of its timeout behind it. */
static void stop_once(struct sleeper *sleeper, uint64_t remaining)
{
    assert_ok(holds_open(&sleeper->holds));
    uint64_t deadline = clock_now() + 60 * SECOND;
    assert_int_equal(holds_ask(&sleeper->holds, sleeper->pid, sleeper->pid, deadline), 0);
    struct held_thread held;
    assert_true(holds_wait(&sleeper->holds, deadline, &held));
    assert_int_equal(held.stop.result, -EINTR);
    held.asked_at -= TIMEOUT_SECONDS * SECOND - remaining;
    holds_release(&sleeper->holds, &held);
}

static void escort_for(struct sleeper *sleeper, uint64_t time)
{
    struct held_thread held;
    assert_false(holds_wait(&sleeper->holds, clock_now() + time, &held));
}

static void assert_outcome(struct sleeper *sleeper, enum outcome expected)
{
    int status;
    assert_int_equal(waitpid(sleeper->pid, &status, 0), sleeper->pid);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), expected);
    close(sleeper->socket);
}

static void finish(struct sleeper *sleeper, enum outcome expected)
{
    escort_for(sleeper, 30 * SECOND);
    assert_int_equal(sleeper->holds.by_tid.count, 0);
    holds_close(&sleeper->holds);
    assert_outcome(sleeper, expected);
}

static void a_caught_call_waits_only_its_remaining_time(void **state)
{
    (void)state;
    enum outcome (*const calls[])(int) = {in_epoll, in_sigtimedwait, in_recv};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct sleeper sleeper;
        start(&sleeper, calls[i]);
        uint64_t before = clock_now();
        stop_once(&sleeper, REMAINING);
        finish(&sleeper, TIMED_OUT);
        assert_true(clock_now() - before >= REMAINING);
    }
}

static void an_ignored_signal_does_not_break_an_escorted_call(void **state)
{
    (void)state;
    struct sleeper sleeper;
    start(&sleeper, in_epoll);
    stop_once(&sleeper, 4 * REMAINING);
    for (int i = 0; i < 3; i++) {
        escort_for(&sleeper, 5 * MILLISECOND);
        kill(sleeper.pid, SIGWINCH);
    }
    finish(&sleeper, TIMED_OUT);
}

static void a_handled_signal_still_does(void **state)
{
    (void)state;
    struct sleeper sleeper;
    start(&sleeper, in_epoll);
    stop_once(&sleeper, 300 * SECOND);
    escort_for(&sleeper, 5 * MILLISECOND);
    kill(sleeper.pid, SIGUSR1);
    finish(&sleeper, INTERRUPTED);
}

static void a_call_goes_on_when_its_escort_leaves(void **state)
{
    (void)state;
    struct sleeper sleeper;
    start(&sleeper, in_epoll);
    stop_once(&sleeper, 300 * SECOND);
    escort_for(&sleeper, 5 * MILLISECOND);
    holds_close(&sleeper.holds);
    assert_int_equal(write(sleeper.socket, "", 1), 1);
    assert_outcome(&sleeper, WOKEN);
}

static void *escort_and_vanish(void *sleeper)
{
    stop_once(sleeper, 300 * SECOND);
    escort_for(sleeper, 5 * MILLISECOND);
    suspend_alarm_set(&((struct sleeper *)sleeper)->holds.alarm, 0);
    return NULL;
}

static void a_call_goes_on_when_its_escort_dies(void **state)
{
    (void)state;
    struct sleeper sleeper;
    start(&sleeper, in_epoll);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, escort_and_vanish, &sleeper), 0);
    pthread_join(thread, NULL);
    CLEANUP(probe_close) struct probe probe = probe_of(sleeper.pid, sleeper.pid);
    for (struct task_status status; probe_status(&probe, &status) && status.tracer;)
        usleep(1000);
    assert_int_equal(write(sleeper.socket, "", 1), 1);
    assert_outcome(&sleeper, WOKEN);
    holds_close(&sleeper.holds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_caught_call_waits_only_its_remaining_time),
        cmocka_unit_test(an_ignored_signal_does_not_break_an_escorted_call),
        cmocka_unit_test(a_handled_signal_still_does),
        cmocka_unit_test(a_call_goes_on_when_its_escort_leaves),
        cmocka_unit_test(a_call_goes_on_when_its_escort_dies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

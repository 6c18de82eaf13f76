/* Does what a stop could disturb, and fails if it notices. Times are seconds of CPU. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "steps.h"

#define TIMEOUT_SECONDS 0.001
#define BURST_STEPS 40000

static int poller;
static int sockets[2];
static volatile sig_atomic_t signals_taken;

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Each is true if it timed out. */
static int wait_in_epoll(void)
{
    struct epoll_event event;
    return epoll_wait(poller, &event, 1, 1) == 0;
}

static int wait_for_signal(void)
{
    sigset_t none;
    sigemptyset(&none);
    return sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 1000000}) < 0 && errno == EAGAIN;
}

static int wait_on_socket(void)
{
    char byte;
    return recv(sockets[0], &byte, 1, 0) < 0 && errno == EAGAIN;
}

/* Prints how long a wait took on average, in microseconds. */
static void alternate(int (*wait)(void), double least, double seconds)
{
    uint32_t seed = 1;
    double waited = 0;
    unsigned waits = 0;
    FOR_SECONDS (seconds) {
        burn_steps(jitter(&seed, BURST_STEPS));
        double start = wall_seconds();
        require(wait(), "a wait did not time out");
        double length = wall_seconds() - start;
        require(length >= least, "a wait ended early");
        waited += length;
        waits++;
    }
    printf("%u waits of %.0f us\n", waits, waited / waits * 1e6);
}

static FRAME void epolls(char **seconds)
{
    poller = epoll_create1(0);
    alternate(wait_in_epoll, TIMEOUT_SECONDS, atof(*seconds));
}

static FRAME void signal_waits(char **seconds)
{
    alternate(wait_for_signal, TIMEOUT_SECONDS, atof(*seconds));
}

/* The kernel counts this timeout in its ticks, and promises no least time. */
static FRAME void socket_waits(char **seconds)
{
    struct timeval timeout = {.tv_usec = 1000};
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "socketpair");
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    alternate(wait_on_socket, 0, atof(*seconds));
}

static FRAME void large_reads(char **seconds)
{
    static char bytes[1 << 20];
    int device = open("/dev/zero", O_RDONLY);
    FOR_SECONDS (atof(*seconds)) {
        require(read(device, bytes, sizeof bytes) == sizeof bytes, "a short read");
        require(getrandom(bytes, sizeof bytes / 16, 0) == sizeof bytes / 16, "a short getrandom");
    }
}

static void count_signal(int number)
{
    (void)number;
    signals_taken++;
}

static FRAME void own_signals(char **seconds)
{
    signal(SIGUSR1, count_signal);
    FOR_SECONDS (atof(*seconds)) {
        signals_taken = 0;
        raise(SIGUSR1);
        require(signals_taken == 1, "a signal was lost or doubled");
    }
}

static FRAME void short_part(uint32_t steps)
{
    burn_steps(steps);
}

static FRAME void long_part(uint32_t steps)
{
    burn_steps(steps);
}

/* A quarter of the work comes straight after a sleep, and the rest just before the next. */
static FRAME void bursts(char **seconds)
{
    uint32_t seed = 1;
    FOR_SECONDS (atof(*seconds)) {
        uint32_t steps = jitter(&seed, 8 * BURST_STEPS);
        short_part(steps);
        long_part(3 * steps);
        usleep(jitter(&seed, 500));
    }
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void idle_threads(char **count)
{
    pthread_t thread;
    for (int i = atoi(*count); i; i--)
        require(pthread_create(&thread, NULL, idle, NULL) == 0, "thread");
}

static void hide(char **none)
{
    (void)none;
    prctl(PR_SET_DUMPABLE, 0);
}

/* A child takes the remaining steps, with us as its debugger. */
static void debug(char **none)
{
    (void)none;
    pid_t child = fork();
    if (child)
        exit(waitpid(child, NULL, 0) == child ? EXIT_SUCCESS : EXIT_FAILURE);
    require(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0, "ptrace");
}

static FRAME void work(char **seconds)
{
    burn_seconds(atof(*seconds));
}

static FRAME void work_until_input(char **none)
{
    (void)none;
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    for (char letter; read(STDIN_FILENO, &letter, 1) < 0;)
        own_signals((char *[]){"0.001"});
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"epoll", 1, epolls},
        {"sigwait", 1, signal_waits},
        {"socket", 1, socket_waits},
        {"read", 1, large_reads},
        {"signals", 1, own_signals},
        {"bursts", 1, bursts},
        {"idle", 1, idle_threads},
        {"hide", 0, hide},
        {"debug", 0, debug},
        {"work", 1, work},
        {"until-input", 0, work_until_input},
        {"say", 1, say},
        {0},
    };
    return run_steps(steps, argc, argv);
}

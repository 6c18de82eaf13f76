/*
 * Threads whose wall-clock time is known. Each part lasts as long as the wait before it did, by the
 * clock, so the shares hold on a loaded machine too. A wait that fails with EINTR ends the program.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "steps.h"

enum {
    MOST_THREADS = 1000,
    SMALL_STACK = 64 * 1024,
    SHORT_WAIT = 100,
    LONG_WAIT = 10000,
    SPIN_STEPS = 2000,
};

static int requests[2];
static int answers[2];
static int poller;
static pthread_t threads[MOST_THREADS];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct timespec span_of(uint32_t microseconds)
{
    return (struct timespec){microseconds / 1000000, (long)(microseconds % 1000000) * 1000};
}

static void by_sleep(uint32_t microseconds)
{
    struct timespec span = span_of(microseconds);
    require(nanosleep(&span, NULL) == 0, "nanosleep");
}

static void by_futex(uint32_t microseconds)
{
    struct timespec span = span_of(microseconds);
    int word = 0;
    require(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &span) < 0 && errno == ETIMEDOUT,
            "futex");
}

static void by_pipe(uint32_t microseconds)
{
    require(write(requests[1], &microseconds, sizeof microseconds) > 0, "write");
    require(read(answers[0], &microseconds, sizeof microseconds) > 0, "read");
}

static void by_epoll(uint32_t microseconds)
{
    struct epoll_event event;
    require(epoll_wait(poller, &event, 1, (int)microseconds / 1000) == 0, "epoll_wait");
}

static void *answer(void *none)
{
    for (uint32_t microseconds; read(requests[0], &microseconds, sizeof microseconds) > 0;) {
        by_sleep(microseconds);
        require(write(answers[1], &microseconds, sizeof microseconds) > 0, "write");
    }
    return none;
}

typedef void wait_function(uint32_t microseconds);

static wait_function *prepare(const char *kind)
{
    if (strcmp(kind, "pipe") == 0) {
        require(pipe(requests) == 0 && pipe(answers) == 0, "pipe");
        require(pthread_create(threads, NULL, answer, NULL) == 0, "pthread_create");
        return by_pipe;
    }
    poller = epoll_create1(0);
    return strcmp(kind, "epoll") == 0 ? by_epoll : strcmp(kind, "futex") == 0 ? by_futex : by_sleep;
}

FRAME static void waiting(wait_function *wait, uint32_t microseconds)
{
    wait(microseconds);
}

FRAME static void working(double end)
{
    while (now() < end)
        burn_steps(SPIN_STEPS);
}

/* KIND MICROSECONDS SECONDS: half of the time is `waiting`, and half `working`. */
FRAME static void half(char **arguments)
{
    wait_function *wait = prepare(arguments[0]);
    uint32_t least = strtoul(arguments[1], NULL, 10);
    uint32_t seed = 1;
    double start = now();
    double end = start + strtod(arguments[2], NULL);
    for (double waited = 0, before; (before = now()) < end;) {
        waiting(wait, jitter(&seed, least));
        waited += now() - before;
        working(start + 2 * waited);
    }
}

FRAME static void one_long_wait(uint32_t *seed)
{
    by_sleep(jitter(seed, LONG_WAIT));
}

FRAME static void many_short_waits(double end)
{
    while (now() < end)
        by_sleep(SHORT_WAIT);
}

/* SECONDS: half of the time is in long waits, and half in short ones. */
FRAME static void mixed(char **seconds)
{
    uint32_t seed = 1;
    double start = now();
    double end = start + strtod(*seconds, NULL);
    for (double waited = 0, before; (before = now()) < end;) {
        one_long_wait(&seed);
        waited += now() - before;
        many_short_waits(start + 2 * waited);
    }
}

static void run_threads(char **count, void *(*run)(void *), void *argument)
{
    size_t wanted = strtoul(*count, NULL, 10);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    require(wanted <= MOST_THREADS, "too many threads");
    for (size_t i = 0; i < wanted; i++)
        require(pthread_create(&threads[i], &attributes, run, argument) == 0, "pthread_create");
}

FRAME static void *competing(void *end)
{
    working(*(double *)end);
    return NULL;
}

/* COUNT SECONDS: so many threads share one processor. */
static void crowd(char **arguments)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    require(sched_setaffinity(0, sizeof one, &one) == 0, "sched_setaffinity");
    double end = now() + strtod(arguments[1], NULL);
    run_threads(arguments, competing, &end);
    for (size_t i = strtoul(*arguments, NULL, 10); i--;)
        pthread_join(threads[i], NULL);
}

FRAME static void *idling(void *none)
{
    struct epoll_event event;
    epoll_wait(poller, &event, 1, -1);
    err(EXIT_FAILURE, "an idle thread was woken");
    return none;
}

/* COUNT: so many threads wait for ever. */
static void idle(char **count)
{
    poller = epoll_create1(0);
    run_threads(count, idling, NULL);
}

static void rest(char **seconds)
{
    waiting(by_sleep, (uint32_t)(strtod(*seconds, NULL) * 1e6));
}

/* SECONDS, nearly all in the kernel. */
static void kernel(char **seconds)
{
    static char bytes[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (double end = now() + strtod(*seconds, NULL); now() < end;)
        require(read(zeros, bytes, sizeof bytes) > 0, "read");
}

/* BYTES SECONDS: sleeps below a frame whose size is known only as it runs. */
FRAME static void varying(char **arguments)
{
    size_t size = strtoul(arguments[0], NULL, 10);
    struct timespec span = span_of((uint32_t)(strtod(arguments[1], NULL) * 1e6));
    void *volatile *room = NULL;
    if (size) {
        room = __builtin_alloca(size);
        for (size_t i = 0; i < size / sizeof *room; i++)
            room[i] = __builtin_return_address(0);
    }
    syscall(SYS_nanosleep, &span, room);
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"half", 3, half},      {"mixed", 1, mixed},   {"crowd", 2, crowd},     {"idle", 1, idle},
        {"rest", 1, rest},      {"kernel", 1, kernel}, {"varying", 2, varying}, {"say", 1, say},
        {"fork", 0, hand_over}, {NULL, 0, NULL},
    };
    return run_steps(steps, argc, argv);
}

/*
 * Known allocations and leaks. Each function leak_* keeps LEAK_COUNT blocks of LARGE bytes, which
 * are large enough to be sampled for certain. It prints which allocator served it.
 *   blocks all       every function, small blocks, threads and a child
 *   blocks flood     many large blocks, as fast as it can
 *   blocks size      prints the usable size of a block of 100 bytes
 *   blocks linger    prints "ready", waits for a line, and then floods
 */
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

#define LARGE (1 << 20)
#define LEAK_COUNT 3
#define ALIGNMENT 256
#define SMALL 1000
#define SMALL_COUNT 100000
/* Pauses keep the samples too few to be thinned, which would widen their error. */
#define SMALL_BATCH 12500
#define PAUSE_MICROSECONDS 100000
#define FLOOD_COUNT 20000
#define FLOODS_TO_FILL_THE_CHANNEL 10
#define THREAD_COUNT 300
#define THREAD_LEAK 20000

static void *volatile last;
static volatile size_t too_much = SIZE_MAX / 2;

static void *aligned_by_posix(void)
{
    void *block = NULL;
    return posix_memalign(&block, ALIGNMENT, LARGE) == 0 ? block : NULL;
}

#define LEAKER(name, call)                         \
    static FRAME void leak_##name(void)            \
    {                                              \
        for (int i = 0; i < 2 * LEAK_COUNT; i++) { \
            last = (call);                         \
            assert(last);                          \
            if (i % 2)                             \
                free(last);                        \
        }                                          \
    }

LEAKER(malloc, malloc(LARGE))
LEAKER(calloc, calloc(LARGE / 4, 4))
LEAKER(realloc, realloc(last = malloc(2 * LARGE), LARGE))
LEAKER(reallocarray, reallocarray(last = malloc(1), LARGE / 4, 4))
LEAKER(aligned_alloc, aligned_alloc(ALIGNMENT, LARGE))
LEAKER(memalign, memalign(ALIGNMENT, LARGE))
LEAKER(valloc, valloc(LARGE))
LEAKER(posix_memalign, aligned_by_posix())
LEAKER(child, malloc(LARGE))

static FRAME void keep_small(void)
{
    last = malloc(SMALL);
}

static FRAME void drop_small(void)
{
    last = malloc(3 * SMALL);
    free(last);
}

static FRAME void *run_thread(void *unused)
{
    pthread_attr_t attributes;
    assert(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_destroy(&attributes);
    last = malloc(THREAD_LEAK);
    return unused;
}

static void check_failures(void)
{
    errno = 0;
    assert(!(last = malloc(too_much)) && errno == ENOMEM);
    assert(!(last = calloc(too_much, 4)));
    assert(!(last = reallocarray(NULL, too_much, 4)));
    errno = EDOM;
    free(last = malloc(LARGE));
    assert(errno == EDOM);
}

static void run_small(void)
{
    for (int i = 0; i < SMALL_COUNT; i++) {
        if (i % SMALL_BATCH == 0)
            usleep(PAUSE_MICROSECONDS);
        keep_small();
        drop_small();
    }
}

static void run_all(void)
{
    check_failures();
    leak_malloc();
    leak_calloc();
    leak_realloc();
    leak_reallocarray();
    leak_aligned_alloc();
    leak_memalign();
    leak_valloc();
    leak_posix_memalign();
    pid_t child = fork();
    if (child == 0) {
        leak_child();
        exit(0);
    }
    int status = 1;
    assert(waitpid(child, &status, 0) == child && status == 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_t thread;
        assert(pthread_create(&thread, NULL, run_thread, NULL) == 0);
        pthread_join(thread, NULL);
    }
    run_small();
}

static FRAME void flood(void)
{
    for (int i = 0; i < FLOOD_COUNT; i++)
        free(last = malloc(LARGE));
}

static void linger(void)
{
    void *before = malloc(LARGE);
    puts("ready");
    fflush(stdout);
    getchar();
    for (int i = 0; i < FLOODS_TO_FILL_THE_CHANNEL; i++)
        flood();
    last = realloc(before, 2 * LARGE);
    assert(malloc_usable_size(last) >= 2 * LARGE);
    check_failures();
}

static void print_size(void)
{
    void *block = malloc(100);
    printf("%zu\n", malloc_usable_size(block));
    free(block);
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "all") == 0)
        run_all();
    if (count > 1 && strcmp(words[1], "linger") == 0)
        linger();
    if (count > 1 && strcmp(words[1], "flood") == 0)
        flood();
    if (count > 1 && strcmp(words[1], "size") == 0)
        print_size();
    /* Only jemalloc has this, and it counts what the thread has had from it. */
    int (*control)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
    uint64_t bytes = 0;
    if (control)
        control("thread.allocated", &bytes, &(size_t){sizeof bytes}, NULL, 0);
    puts(bytes > (uint64_t)SMALL * SMALL_COUNT ? "jemalloc" : "libc");
    return 0;
}

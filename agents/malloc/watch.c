#include "watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "common/random.h"
#include "sender.h"

#define GROWTH_LIMIT (INT64_C(32) << 10)

_Thread_local struct watch_thread watch_thread;
_Atomic bool watch_is_on;

static _Atomic int64_t bytes_in_use;

static struct {
    pthread_once_t once;
    pthread_key_t key;
    bool exists;
} thread_end = {.once = PTHREAD_ONCE_INIT};

/* Our own work may allocate, and may pass points of cancellation, which malloc must not be. */
struct aside {
    int saved_errno;
    int cancel_state;
    bool was_quiet;
};

static struct aside aside_begin(void)
{
    struct aside aside = {.saved_errno = errno, .was_quiet = watch_thread.is_quiet};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &aside.cancel_state);
    watch_thread.is_quiet = true;
    return aside;
}

static void aside_end(struct aside aside)
{
    if (report_is_over())
        atomic_store(&watch_is_on, false);
    watch_thread.is_quiet = aside.was_quiet;
    pthread_setcancelstate(aside.cancel_state, NULL);
    errno = aside.saved_errno;
}

static int64_t add_growth_to_total(void)
{
    int64_t growth = watch_thread.growth;
    watch_thread.growth = 0;
    return atomic_fetch_add(&bytes_in_use, growth) + growth;
}

static void end_thread(void *unused)
{
    (void)unused;
    watch_thread.growth_limit = 0;
    add_growth_to_total();
}

static void make_thread_end(void)
{
    thread_end.exists = pthread_key_create(&thread_end.key, end_thread) == 0;
}

static void know_thread(void)
{
    watch_thread.is_known = true;
    pthread_once(&thread_end.once, make_thread_end);
    if (thread_end.exists && pthread_setspecific(thread_end.key, &watch_thread) == 0)
        watch_thread.growth_limit = GROWTH_LIMIT;
}

void watch_settle(void)
{
    int64_t total = add_growth_to_total();
    if (watch_thread.is_quiet)
        return;
    struct aside aside = aside_begin();
    if (!watch_thread.is_known)
        know_thread();
    report_in_use(total, REPORT_IF_DUE);
    aside_end(aside);
}

/* Stirred with the clock, so that a forked child parts from its parent. */
static uint64_t random_below(uint64_t limit)
{
    watch_thread.random += sender_now();
    return random_next(&watch_thread.random) % limit;
}

static void choose_in_next_stretch(uint64_t interval)
{
    uint64_t before = random_below(interval);
    watch_thread.until_choice += watch_thread.after_choice + before + 1;
    watch_thread.after_choice = interval - before - 1;
}

/* How many bytes this block stands for. */
static uint64_t weigh(size_t size)
{
    uint64_t interval = report_interval;
    if (!interval)
        return 0;
    if (size >= interval)
        return size;
    if (!watch_thread.until_choice)
        choose_in_next_stretch(interval);
    uint64_t bytes = 0;
    for (; watch_thread.until_choice <= size; bytes += interval)
        choose_in_next_stretch(interval);
    watch_thread.until_choice -= size;
    return bytes;
}

void watch_choose(const void *block, size_t size, const char *function, const void *caller)
{
    uint64_t bytes = watch_thread.is_quiet ? 0 : weigh(size);
    if (!bytes)
        return;
    struct aside aside = aside_begin();
    /* What is lighter is kept by chance, in proportion. So a flood spares the largest blocks. */
    uint64_t least = report_thinning() * report_interval;
    if (least && random_below(least) < bytes) {
        bytes = bytes < least ? least : bytes;
        uint64_t count = (bytes + random_below(size)) / size;
        report_birth(&(struct report_block){block, count, bytes, function, caller});
    }
    aside_end(aside);
}

void watch_end_sample(const void *block)
{
    if (!sampled_remove(report_sampled, block))
        return;
    struct aside aside = aside_begin();
    report_death(block);
    aside_end(aside);
}

/*
 * It allocates while it holds the thread's lock. A sample taken then would ask it for the bounds of
 * the stack, and wait for ever.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    static int (*_Atomic next)(pthread_t, pthread_attr_t *);
    bool was_quiet = watch_thread.is_quiet;
    watch_thread.is_quiet = true;
    if (!next)
        next = (int (*)(pthread_t, pthread_attr_t *))dlsym(RTLD_NEXT, "pthread_getattr_np");
    int failure = next(thread, attributes);
    watch_thread.is_quiet = was_quiet;
    return failure;
}

__attribute__((constructor, destructor)) static void report_at_start_and_exit(void)
{
    if (!allocator_is_ready())
        return;
    struct aside aside = aside_begin();
    report_in_use(add_growth_to_total(), REPORT_NOW);
    aside_end(aside);
}

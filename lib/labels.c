/*
 * What the inline functions of labels leave to the library. A thread that ends with labels open,
 * or that a fork leaves behind, has a stack which a later thread will get; so its outermost label
 * is closed for it, which cuts off all the others.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "described.h"
#include "kept.h"
#include "library.h"

__thread struct jitsight_thread_ jitsight_this_thread_;

/* These are never freed, so that the list needs no lock. */
struct stack_watch {
    struct jitsight_thread_ *_Atomic thread; /* NULL while the entry is free */
    uintptr_t start;
    size_t size;
    struct stack_watch *next;
};

static struct stack_watch *_Atomic watches;
static pthread_once_t watching = PTHREAD_ONCE_INIT;
static pthread_key_t watch_key;
static bool has_watch_key;
static atomic_bool has_jumped;

/* The label may be overwritten, or on a coroutine's stack that is gone. */
static void watch_end(void *value)
{
    struct stack_watch *watch = value;
    struct jitsight_thread_ *thread = atomic_load(&watch->thread);
    struct jitsight_label *outermost = thread->outermost_;
    if (thread->innermost_ && (uintptr_t)outermost - watch->start < watch->size &&
        outermost->check_ == ((uintptr_t)outermost ^ JITSIGHT_CHECK_))
        outermost->check_ = 0;
    *thread = (struct jitsight_thread_){0};
    watch->size = 0;
    atomic_store(&watch->thread, NULL);
}

static void end_other_threads(void)
{
    for (struct stack_watch *watch = atomic_load(&watches); watch; watch = watch->next) {
        struct jitsight_thread_ *thread = atomic_load(&watch->thread);
        if (thread && thread != &jitsight_this_thread_)
            watch_end(watch);
    }
}

static void start_watching(void)
{
    has_watch_key = pthread_key_create(&watch_key, watch_end) == 0;
    pthread_atfork(NULL, NULL, end_other_threads);
}

/* For a plug-in that links us statically: once it is unloaded, no thread may call into it. */
static __attribute__((destructor)) void stop_watching(void)
{
    if (has_watch_key)
        pthread_key_delete(watch_key);
}

static struct stack_watch *watch_claim(void)
{
    for (struct stack_watch *watch = atomic_load(&watches); watch; watch = watch->next) {
        struct jitsight_thread_ *none = NULL;
        if (!atomic_load(&watch->thread) &&
            atomic_compare_exchange_strong(&watch->thread, &none, &jitsight_this_thread_))
            return watch;
    }
    struct stack_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    atomic_store(&watch->thread, &jitsight_this_thread_);
    watch->next = atomic_load(&watches);
    while (!atomic_compare_exchange_weak(&watches, &watch->next, watch))
        ;
    return watch;
}

static void watch_this_thread(void)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    pthread_once(&watching, start_watching);
    if (!has_watch_key || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    struct stack_watch *watch = watch_claim();
    if (!watch)
        return;
    watch->start = (uintptr_t)start;
    watch->size = size;
    if (pthread_setspecific(watch_key, watch) != 0)
        atomic_store(&watch->thread, NULL);
}

void jitsight_thread_begin_(void)
{
    int saved_errno = errno;
    /* No other thread ever gets the first one's stack. */
    if (syscall(SYS_gettid) != getpid())
        watch_this_thread();
    errno = saved_errno;
}

struct jitsight_label *jitsight_label_switch(struct jitsight_label *innermost)
{
    struct jitsight_label *earlier = jitsight_this_thread_.innermost_;
    jitsight_this_thread_.innermost_ = innermost;
    return earlier;
}

/* From now on a label is believed only if all its ancestors can be seen. */
static void tell_of_jumps(void)
{
    struct channel_code_event event = {.time = sender_now()};
    struct channel_code_event *kept = kept_new(CHANNEL_LABELS_JUMPED, sizeof event);
    if (kept) {
        *kept = event;
        kept_show(kept);
    }
    described_send(CHANNEL_LABELS_JUMPED, &event, sizeof event);
}

void jitsight_label_unwind(struct jitsight_label *label)
{
    bool had_child = label->child_;
    label->child_ = NULL;
    jitsight_this_thread_.innermost_ = label;
    if (had_child && !atomic_load(&has_jumped) && !atomic_exchange(&has_jumped, true))
        tell_of_jumps();
}

#include "collect.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "hook.h"
#include "sender_activity.h"

#define WAIT_NS UINT64_C(1000000000)

struct member {
    LIST_ENTRY(member) link;
    const char *isolate; /* NULL unless it is in the list */
    void *environment;
    node_request_interrupt *request_interrupt;
    v8_collect *collect;
    bool is_asked;
};

static struct {
    pthread_once_t once;
    pthread_mutex_t lock; /* keeps a member's environment alive, too */
    LIST_HEAD(, member) members;
    unsigned asked;
} all = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct member own;

/* With the lock held. */
static void answer(void)
{
    if (own.is_asked && --all.asked == 0)
        sender_grant_wish(&hook_sender, WISH_COLLECT);
    own.is_asked = false;
}

static void collect_now(void *unused)
{
    (void)unused;
    if (!own.isolate)
        return;
    own.collect(own.isolate);
    pthread_mutex_lock(&all.lock);
    answer();
    pthread_mutex_unlock(&all.lock);
}

static void ask_members(void)
{
    pthread_mutex_lock(&all.lock);
    for (struct member *member = LIST_FIRST(&all.members); member;
         member = LIST_NEXT(member, link)) {
        if (member->is_asked)
            continue;
        member->is_asked = true;
        all.asked++;
        member->request_interrupt(member->environment, collect_now, NULL);
    }
    if (!all.asked)
        sender_grant_wish(&hook_sender, WISH_COLLECT);
    pthread_mutex_unlock(&all.lock);
}

static void *await_wishes(void *unused)
{
    pthread_setname_np(pthread_self(), "jitsight");
    for (;;) {
        enum wish wish;
        enum sender_wait end = sender_await_wish(&hook_sender, 1 << WISH_COLLECT, WAIT_NS, &wish);
        if (end == SENDER_WAIT_ALONE)
            return unused;
        if (end == SENDER_WAIT_WISH)
            ask_members();
    }
}

/* It must take none of the program's signals. */
static void start_thread(void)
{
    sigset_t every;
    sigset_t before;
    sigfillset(&every);
    pthread_sigmask(SIG_SETMASK, &every, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, await_wishes, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void collect_offer(const char *isolate)
{
    if (!secure_getenv(ACTIVITY_COLLECT_VARIABLE))
        return;
    v8_get_context *get_context = dlsym(RTLD_DEFAULT, V8_GET_CONTEXT);
    node_get_environment *get_environment = dlsym(RTLD_DEFAULT, NODE_GET_ENVIRONMENT);
    own.request_interrupt = dlsym(RTLD_DEFAULT, NODE_REQUEST_INTERRUPT);
    own.collect = dlsym(RTLD_DEFAULT, V8_COLLECT);
    void *context = get_context ? get_context(isolate) : NULL;
    own.environment = context && get_environment ? get_environment(context) : NULL;
    if (own.isolate || !own.environment || !own.request_interrupt || !own.collect)
        return;
    own.isolate = isolate;
    pthread_mutex_lock(&all.lock);
    LIST_INSERT_HEAD(&all.members, &own, link);
    pthread_mutex_unlock(&all.lock);
    pthread_once(&all.once, start_thread);
}

void collect_withdraw(void)
{
    if (!own.isolate)
        return;
    pthread_mutex_lock(&all.lock);
    LIST_REMOVE(&own, link);
    own.isolate = NULL;
    answer();
    pthread_mutex_unlock(&all.lock);
}

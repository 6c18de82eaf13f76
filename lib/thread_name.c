/* A thread's name is kept until the thread ends, for a recorder that comes later. */
#include "jitsight.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event_text.h"
#include "kept.h"
#include "library.h"
#include "sender_event.h"

static pthread_key_t kept_name;
static bool has_key;

static void make_key(void)
{
    has_key = pthread_key_create(&kept_name, kept_free) == 0;
}

/* For a plug-in that links us statically: once it is unloaded, no thread may call into it. */
static __attribute__((destructor)) void delete_key(void)
{
    if (has_key)
        pthread_key_delete(kept_name);
}

static void keep_name(struct event_text name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct channel_event *event =
        has_key ? kept_new(CHANNEL_THREAD_NAME, sizeof *event + name.length + 1) : NULL;
    if (!event)
        return;
    *event = (struct channel_event){.tid = syscall(SYS_gettid)};
    event_text_put((char *)(event + 1), name);
    kept_show(event);
    void *earlier = pthread_getspecific(kept_name);
    kept_free(pthread_setspecific(kept_name, event) == 0 ? earlier : event);
}

void jitsight_thread_set_name(const char *name)
{
    struct event_text text = event_text_of(name, CHANNEL_NAME_LIMIT);
    if (!text.length)
        return;
    int saved_errno = errno;
    keep_name(text);
    errno = saved_errno;
    struct sender_event event = {.size = text.length + 1, .is_control = true};
    void *body = NULL;
    char *room =
        library_has_recorder() ? sender_event_reserve(&library_sender, &event, &body) : NULL;
    if (!room)
        return;
    event_text_put(room, text);
    sender_commit(body, CHANNEL_THREAD_NAME);
}

/* A thread's tags are kept, and sent, as one text; so no message depends on an earlier one. */
#include "tags.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "described.h"
#include "kept.h"
#include "sender.h"

static __thread struct api_tags *thread_tags __attribute__((tls_model("initial-exec")));
static pthread_key_t tags_key;
static bool has_key;

const char *tags_current(void)
{
    return thread_tags ? thread_tags->text : "";
}

static void tags_publish(struct api_tags *tags, size_t length)
{
    tags->event.time = sender_now();
    kept_show(tags);
    described_send(CHANNEL_TAGS, tags, sizeof tags->event + length + 1);
}

static void end_thread(void *value)
{
    struct api_tags *tags = value;
    kept_hide(tags);
    *tags->text = 0;
    tags_publish(tags, 0);
    kept_free(tags);
    thread_tags = NULL;
}

static void continue_in_child(void)
{
    if (!thread_tags)
        return;
    kept_hide(thread_tags);
    thread_tags->event.tid = getpid();
    if (*thread_tags->text)
        tags_publish(thread_tags, strlen(thread_tags->text));
}

static void make_key(void)
{
    has_key = pthread_key_create(&tags_key, end_thread) == 0;
    pthread_atfork(NULL, NULL, continue_in_child);
}

/* For a plug-in that links us statically: once it is unloaded, no thread may call into it. */
static __attribute__((destructor)) void delete_key(void)
{
    if (has_key)
        pthread_key_delete(tags_key);
}

static struct api_tags *tags_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, make_key);
    struct api_tags *tags = has_key ? kept_new(CHANNEL_TAGS, sizeof *tags) : NULL;
    if (tags && pthread_setspecific(tags_key, tags) == 0) {
        *tags = (struct api_tags){.event.tid = syscall(SYS_gettid)};
        thread_tags = tags;
    } else {
        kept_free(tags);
    }
    errno = saved_errno;
    return thread_tags;
}

/* As strcmp, with the key of an entry. */
static int entry_compare(const char *entry, const char *key, size_t key_length)
{
    size_t length = strchrnul(entry, '=') - entry;
    int order = memcmp(entry, key, length < key_length ? length : key_length);
    return order ? order : (length > key_length) - (length < key_length);
}

/* Adds the newline too. */
static char *entry_copy(char *to, const char **entry)
{
    const char *end = strchrnul(*entry, '\n');
    to = mempcpy(to, *entry, end - *entry);
    *to = '\n';
    *entry = *end ? end + 1 : end;
    return to + 1;
}

/* The old entries, with this one put in its place. Returns the length. */
static size_t text_make(char *text, const char *old, const char *key, const char *value)
{
    size_t key_length = strlen(key);
    char *at = text;
    while (*old && entry_compare(old, key, key_length) < 0)
        at = entry_copy(at, &old);
    if (*old && entry_compare(old, key, key_length) == 0)
        entry_copy(at, &old);
    if (value) {
        at = stpcpy(at, key);
        *at++ = '=';
        at = stpcpy(at, value);
        *at++ = '\n';
    }
    while (*old)
        at = entry_copy(at, &old);
    size_t length = at > text ? at - text - 1 : 0;
    text[length] = 0;
    return length;
}

int jitsight_tag_set(const char *key, const char *value)
{
    if (!key || !*key || strpbrk(key, "=\n"))
        return EINVAL;
    int status = 0;
    if (value && strchr(value, '\n'))
        status = EINVAL;
    else if (value && strlen(key) + strlen(value) >= API_TAGS_SIZE)
        status = E2BIG;

    /* A value that is refused still ends the one before, which is no longer true. */
    char text[2 * API_TAGS_SIZE + 1];
    size_t length = text_make(text, tags_current(), key, status ? NULL : value);
    if (length >= API_TAGS_SIZE) {
        status = E2BIG;
        length = text_make(text, tags_current(), key, NULL);
    }
    if (strcmp(text, tags_current()) == 0)
        return status;
    struct api_tags *tags = thread_tags ? thread_tags : tags_new();
    if (!tags)
        return ENOMEM;
    kept_begin_change(tags);
    memcpy(tags->text, text, length + 1);
    tags_publish(tags, length);
    return status;
}

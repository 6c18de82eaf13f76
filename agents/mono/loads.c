#include <mono/metadata/class.h>
#include <mono/metadata/image.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "watch.h"

#define NESTING_LIMIT 16

static void send_load(struct sender *sender, const char *name, const char *what)
{
    struct sender_activity activity = {.kind = ACTIVITY_LOAD, .name = name, .detail = what};
    sender_activity(sender, &activity, SENDER_HURRIED);
}

/* The classes that it refers to may be half made, and Mono's own naming would crash on those. */
static void on_class(MonoProfiler *profiler, MonoClass *type)
{
    MonoClass *chain[NESTING_LIMIT] = {type};
    size_t count = 1;
    while (count < NESTING_LIMIT && (chain[count] = mono_class_get_nesting_type(chain[count - 1])))
        count++;
    char name[AGENT_NAME_SIZE];
    const char *space = mono_class_get_namespace(chain[count - 1]);
    size_t length = snprintf(name, sizeof name, "%s", space ? space : "");
    while (count && length < sizeof name) {
        const char *part = mono_class_get_name(chain[--count]);
        length += snprintf(name + length, sizeof name - length, "%s%s", length ? "." : "",
                           part ? part : "");
    }
    send_load(&profiler->sender, name, "class");
}

static void on_image(MonoProfiler *profiler, MonoImage *image)
{
    const char *path = mono_image_get_filename(image);
    send_load(&profiler->sender, path ? path : mono_image_get_name(image), "image");
}

/* A name that is given before the start is told on the thread itself. Others reach the kernel. */
static void on_thread_name(MonoProfiler *profiler, uintptr_t thread, const char *name)
{
    if (!name || !*name || thread != (uintptr_t)pthread_self())
        return;
    size_t length = strnlen(name, CHANNEL_NAME_LIMIT);
    struct sender_event event = {.size = length + 1, .is_control = true};
    void *body = NULL;
    char *room = sender_event_reserve(&profiler->sender, &event, &body);
    if (!room)
        return;
    *(char *)mempcpy(room, name, length) = '\0';
    sender_commit(body, CHANNEL_THREAD_NAME);
}

void loads_watch(MonoProfilerHandle handle)
{
    sender_coverage(agent_sender(), ACTIVITY_LOAD, 0, "Mono's profiler events");
    mono_profiler_set_class_loaded_callback(handle, on_class);
    mono_profiler_set_image_loaded_callback(handle, on_image);
    mono_profiler_set_thread_name_callback(handle, on_thread_name);
}

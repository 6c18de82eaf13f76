#include "deopts.h"

#include <dlfcn.h>
#include <string.h>

#include "hook.h"
#include "sender_activity.h"

#define RELEASE_WITH_EVENTS "11.3."  /* Node 20 */
#define RELEASE_WITH_COUNTER "14.6." /* Node 26 */
#define METHOD "a count alone: V8 names neither the function nor the reason"

/* Every isolate adds to it, atomically. */
static _Atomic int counted;

/* Leaving a frame may also discard its code, which is told as an event within the event. */
static _Thread_local unsigned depth;

static void send_count(uint64_t count)
{
    struct sender_activity activity = {.kind = ACTIVITY_DEOPT, .count = count};
    sender_activity(&hook_sender, &activity, SENDER_HURRIED);
}

static void log_event(const char *name, int status)
{
    if (strcmp(name, "V8.DeoptimizeCode") != 0)
        return;
    if (status == V8_EVENT_START && depth++ == 0)
        send_count(1);
    else if (status == V8_EVENT_END && depth)
        depth--;
}

static _Atomic int *find_counter(const char *name)
{
    return strcmp(name, "c:V8.Deopts") == 0 ? &counted : NULL;
}

__attribute__((destructor)) void deopts_flush(void)
{
    int count = counted ? atomic_exchange(&counted, 0) : 0;
    if (count > 0)
        send_count(count);
}

static bool is_release(const char *version, const char *release)
{
    return strncmp(version, release, strlen(release)) == 0;
}

void deopts_watch(const char *isolate, const char *version)
{
    v8_set_event_logger *set_logger = dlsym(RTLD_DEFAULT, V8_SET_EVENT_LOGGER);
    v8_set_counter_function *set_counters = dlsym(RTLD_DEFAULT, V8_SET_COUNTER_FUNCTION);
    if (set_logger && is_release(version, RELEASE_WITH_EVENTS)) {
        set_logger(isolate, log_event);
        sender_coverage(&hook_sender, ACTIVITY_DEOPT, 0, METHOD);
    } else if (set_counters && is_release(version, RELEASE_WITH_COUNTER)) {
        set_counters(isolate, find_counter);
        sender_coverage(&hook_sender, ACTIVITY_DEOPT, COVERAGE_POLLED, METHOD);
    }
}

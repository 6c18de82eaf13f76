#include "agent.h"

#include "watch.h"

static MonoProfiler profiler;

struct sender *agent_sender(void)
{
    return &profiler.sender;
}

__attribute__((visibility("default"))) void mono_profiler_init_jitsight(const char *options);

void mono_profiler_init_jitsight(const char *options)
{
    /* Under two recorders, the option is there twice. */
    static bool has_started;
    (void)options;
    if (has_started || !sender_connect(&profiler.sender))
        return;
    has_started = true;
    MonoProfilerHandle handle = mono_profiler_create(&profiler);
    code_watch(handle);
    compilations_watch(handle);
    collections_watch(handle);
    loads_watch(handle);
}

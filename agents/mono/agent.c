#include "agent.h"

#include "trace.h"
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
    code_watch(mono_profiler_create(&profiler));
    stubs_watch(mono_profiler_create(&profiler));
    compilations_watch(mono_profiler_create(&profiler));
    collections_watch(mono_profiler_create(&profiler));
    loads_watch(mono_profiler_create(&profiler));
    trace_start();
}

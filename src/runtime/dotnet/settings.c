#include "runtime/dotnet/settings.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "runtime/dotnet/nettrace.h"
#include "target/procfs.h"

#define DUMP_ONLY "2"
/*
 * Without this bit the runtime logs whole blocks of stubs. It fails to write one and abandons the
 * dump; and early releases of .NET 10 log them under a lock that can deadlock with the collector.
 */
#define EACH_STUB 2
#define HEXADECIMAL 16
#define EVENT_PATH(pid) "%s/events-" pid ".nettrace"
#define BUFFER_MEGABYTES 64

/* The runtime reads each setting under two prefixes. */
static const char *user_setting(const char *name)
{
    AUTO_FREE char *modern = text_format("DOTNET_%s", name);
    AUTO_FREE char *older = text_format("COMPlus_%s", name);
    const char *value = getenv(modern);
    if (!value || !*value)
        value = getenv(older);
    return value && *value ? value : NULL;
}

static void set_default(struct launch_plan *plan, const char *name, const char *value)
{
    AUTO_FREE char *variable = text_format("DOTNET_%s", name);
    if (!user_setting(name))
        launch_plan_set(plan, variable, value);
}

bool dotnet_user_has_chosen_perf_map(void)
{
    return user_setting("PerfMapEnabled") != NULL;
}

bool dotnet_process_writes_code(pid_t pid)
{
    AUTO_FREE char *modern = procfs_variable(pid, "DOTNET_PerfMapEnabled");
    AUTO_FREE char *older = procfs_variable(pid, "COMPlus_PerfMapEnabled");
    const char *value = modern ? modern : older;
    return value && strcmp(value, "0") != 0;
}

static void ask_for_code(struct launch_plan *plan)
{
    const char *chosen = user_setting("PerfMapStubGranularity");
    AUTO_FREE char *granularity =
        text_format("%lx", (chosen ? strtoul(chosen, NULL, HEXADECIMAL) : 0) | EACH_STUB);
    set_default(plan, "PerfMapStubGranularity", granularity);
    if (dotnet_user_has_chosen_perf_map() || !plan->scratch_directory)
        return;
    launch_plan_set(plan, "DOTNET_PerfMapStubGranularity", granularity);
    set_default(plan, "PerfMapEnabled", DUMP_ONLY);
    set_default(plan, "PerfMapJitDumpPath", plan->scratch_directory);
}

struct event_choice dotnet_event_choice(const struct trace_options *tracing)
{
    uint64_t extra =
        (trace_request_has(&tracing->request, ACTIVITY_THROW) ? KEYWORD_EXCEPTION : 0) |
        (trace_request_has(&tracing->request, ACTIVITY_MONITOR) ? KEYWORD_CONTENTION : 0);
    /* No lower level has the start of a compilation. */
    return (struct event_choice){.keywords = KEYWORD_GC | KEYWORD_LOADER | KEYWORD_JIT | extra,
                                 .level = LEVEL_VERBOSE,
                                 .wants_stacks = extra != 0,
                                 .buffer_megabytes = BUFFER_MEGABYTES};
}

bool dotnet_user_has_declined_events(const struct trace_options *tracing)
{
    const char *setting = user_setting("EnableEventPipe");
    return setting && strcmp(setting, "0") == 0 && !dotnet_event_choice(tracing).wants_stacks;
}

/*
 * The environment describes one session only, which the user may need. And a file's holes count
 * towards a limit on its size, at which the program would be killed.
 */
static bool may_ask_for_events(const struct launch_plan *plan)
{
    static const char *const names[] = {"EnableEventPipe", "EventPipeOutputPath", "EventPipeConfig",
                                        "EventPipeOutputStreaming"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (user_setting(names[i]))
            return false;
    }
    struct rlimit limit;
    return plan->scratch_directory && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           limit.rlim_cur == RLIM_INFINITY;
}

static void ask_for_events(struct launch_plan *plan)
{
    struct event_choice choice = dotnet_event_choice(plan->tracing);
    AUTO_FREE char *path = text_format(EVENT_PATH("{pid}"), plan->scratch_directory);
    AUTO_FREE char *providers =
        text_format(RUNTIME_PROVIDER ":0x%" PRIx64 ":%u", choice.keywords, choice.level);
    AUTO_FREE char *megabytes = text_format("0x%x", choice.buffer_megabytes);
    set_default(plan, "EnableEventPipe", "1");
    set_default(plan, "EventPipeOutputPath", path);
    set_default(plan, "EventPipeOutputStreaming", "1");
    set_default(plan, "EventPipeConfig", providers);
    set_default(plan, "EventPipeCircularMB", megabytes);
    set_default(plan, "EventPipeRundown", "0");
    if (!choice.wants_stacks)
        set_default(plan, "EventPipeEnableStackwalk", "0");
}

void dotnet_prepare_launch(struct launch_plan *plan)
{
    ask_for_code(plan);
    if (may_ask_for_events(plan))
        ask_for_events(plan);
}

char *dotnet_event_path(const struct launch_plan *plan, pid_t inner_pid)
{
    return plan && may_ask_for_events(plan)
               ? text_format(EVENT_PATH("%d"), plan->scratch_directory, inner_pid)
               : NULL;
}

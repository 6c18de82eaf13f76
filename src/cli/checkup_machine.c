#include "cli/checkup.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "binary/kernel_symbols.h"
#include "launch/agent_directory.h"
#include "launch/launch.h"
#include "sampler/perf_machine.h"
#include "sampler/perf_sizes.h"
#include "sampler/sampler.h"
#include "target/memory.h"
#include "target/permissions.h"

#define TRIAL_CPU_TIME (500 * MILLISECOND)
#define SPINS_BETWEEN_LOOKS 200000

static struct error *sample_ourselves(const char *event, struct sampler **sampler)
{
    struct sampler_options options = {.kind = SAMPLER_PERF,
                                      .event = event,
                                      .interval = SECOND / EVENT_DEFAULT_RATE,
                                      .stack_size = STACK_COPY_MOST,
                                      .pid = getpid()};
    return sampler_open(&options, sampler);
}

/* Some virtual machines and sandboxes accept an event and never fire it. */
static bool samples_arrive(struct sampler *sampler)
{
    uint64_t deadline = clock_read(CLOCK_THREAD_CPUTIME_ID) + TRIAL_CPU_TIME;
    while (clock_read(CLOCK_THREAD_CPUTIME_ID) < deadline) {
        for (volatile int spin = 0; spin < SPINS_BETWEEN_LOOKS; spin++)
            continue;
        sampler_begin_round(sampler);
        for (struct news news; sampler_next(sampler, &news);) {
            if (news.kind == NEWS_SAMPLE && news.sample.stack_size)
                return true;
        }
    }
    return false;
}

static void check_kernel(const struct sampler_info *info)
{
    if (!info->sees_kernel) {
        checkup_say(VERDICT_LIMITED, "kernel frames", info->kernel_fix,
                    "time in the kernel is counted, but not sampled");
        return;
    }
    checkup_say(VERDICT_OK, "kernel frames", NULL, "sampled");
    struct kernel_symbols *symbols;
    struct error *error = kernel_symbols_load("/proc/kallsyms", &symbols);
    if (error) {
        checkup_say_error(VERDICT_LIMITED, "kernel names", error);
        return;
    }
    kernel_symbols_free(symbols);
    checkup_say(VERDICT_OK, "kernel names", NULL, "/proc/kallsyms shows addresses");
}

static void check_rings(const struct sampler_info *info)
{
    bool small = info->ring_size < SAMPLE_RING_SMALL;
    checkup_say(small ? VERDICT_LIMITED : VERDICT_OK, "locked memory",
                small ? LOCKED_MEMORY_FIX : NULL,
                "a ring of %s for each CPU; up to %s of stack a sample",
                units_size(info->ring_size).text, units_size(info->stack_size).text);
}

static void check_rate(void)
{
    uint64_t interval = perf_fit_interval(EVENT_SHORTEST_INTERVAL, perf_machine_most_rate());
    bool limited = interval > EVENT_SHORTEST_INTERVAL;
    checkup_say(limited ? VERDICT_LIMITED : VERDICT_OK, "highest rate", limited ? RATE_FIX : NULL,
                "one sample in %s", units_time(interval).text);
}

static void check_counters(void)
{
    struct sampler *sampler;
    struct error *error = sample_ourselves("cycles", &sampler);
    if (error) {
        checkup_say_error(VERDICT_LIMITED, "hardware counters", error);
        return;
    }
    if (samples_arrive(sampler))
        checkup_say(VERDICT_OK, "hardware counters", NULL, "cycles can be sampled");
    else
        checkup_say(VERDICT_LIMITED, "hardware counters", "Use --event cpu.",
                    "they can be opened, but give no samples");
    sampler_close(sampler);
}

static bool check_perf(enum verdict if_denied)
{
    struct sampler *sampler;
    struct error *error = sample_ourselves(events[0].name, &sampler);
    if (error) {
        checkup_say_error(if_denied, "perf events", error);
        return false;
    }
    bool works = samples_arrive(sampler);
    sampler_set_running(sampler, false);
    if (works) {
        checkup_say(VERDICT_OK, "perf events", NULL, "samples arrive, with registers and stack");
        check_kernel(sampler_info(sampler));
        check_rings(sampler_info(sampler));
        check_rate();
    } else {
        checkup_say(if_denied, "perf events", "Use --sampler suspend, or leave this sandbox.",
                    "they can be opened, but give no samples");
    }
    sampler_close(sampler);
    if (works)
        check_counters();
    return works;
}

/* A child that waits to exec is a copy of us, so we know what must be found in it. */
static void check_memory(void)
{
    static const char known[] = "jitsight";
    struct launch *child;
    struct error *error = launch_start((char *[]){"true", NULL}, environ, &child);
    if (error) {
        checkup_say_error(VERDICT_LIMITED, "reading memory", error);
        return;
    }
    struct memory memory = memory_of_process(launch_pid(child));
    char found[sizeof known];
    if (memory_read(&memory, (uintptr_t)known, found, sizeof found) &&
        memcmp(found, known, sizeof known) == 0)
        checkup_say(VERDICT_OK, "reading memory", NULL,
                    "programs that jitsight starts can be read");
    else
        checkup_say(VERDICT_LIMITED, "reading memory", permissions_memory_fix(),
                    "refused, so deep stacks and some runtimes' frames will be missing");
    launch_free(child);
}

static void check_yama(void)
{
    int64_t scope = permissions_ptrace_scope();
    if (scope == SCOPE_SAME_USER)
        checkup_say(VERDICT_OK, "attaching", NULL, "Yama does not restrict it");
    else if (scope < SCOPE_NOBODY && permissions_has_capability(CAP_SYS_PTRACE))
        checkup_say(VERDICT_OK, "attaching", NULL,
                    "Yama's ptrace_scope %" PRId64 " allows it for this user", scope);
    else
        checkup_say(VERDICT_LIMITED, "attaching", permissions_memory_fix(),
                    "a process that is already running can be sampled, but not read");
}

static void check_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    AUTO_FREE char *trial = text_format("%s/jitsight-XXXXXX", folder);
    if (mkdtemp(trial)) {
        rmdir(trial);
        checkup_say(VERDICT_OK, "temporary folder", NULL, "%s is writable", folder);
        return;
    }
    checkup_say_error(VERDICT_LIMITED, "temporary folder",
                      error_with_fix(error_from_errno(errno, "cannot write in %s", folder),
                                     "Set TMPDIR to a writable folder: some runtimes leave their "
                                     "names there."));
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void check_agents(void)
{
    AUTO_FREE char *folder = agent_directory_find();
    AUTO_FREE struct dirent **entries = NULL;
    CLEANUP(buffer_free) struct buffer names = {0};
    int count = scandir(folder, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = text_format("%s/%s", folder, entries[i]->d_name);
        if (access(path, R_OK) == 0)
            buffer_add_format(&names, "%s%s", names.size ? ", " : "", entries[i]->d_name);
        free(entries[i]);
    }
    if (names.size)
        checkup_say(VERDICT_OK, "agents", NULL, "%s in %s", buffer_text(&names), folder);
    else
        checkup_say(VERDICT_LIMITED, "agents", "Install the whole tree, with 'cmake --install'.",
                    "none can be read in %s, so some runtimes' code will have no names", folder);
}

bool checkup_machine(void)
{
    struct error *refusal = checkup_try_suspend();
    bool has_perf = check_perf(refusal ? VERDICT_FAILED : VERDICT_LIMITED);
    bool can_record = has_perf || !refusal;
    if (refusal)
        checkup_say_error(has_perf ? VERDICT_LIMITED : VERDICT_FAILED, "suspend sampler", refusal);
    else
        checkup_say(VERDICT_OK, "suspend sampler", NULL, "samples arrive, by stopping threads%s",
                    has_perf ? "" : "; it stands in for perf events");
    check_memory();
    check_yama();
    check_temporary_folder();
    check_agents();
    return can_record;
}

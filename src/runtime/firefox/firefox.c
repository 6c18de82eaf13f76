#include "runtime/firefox/firefox.h"

#include <string.h>

#include "base/text.h"

#define STARTUP "MOZ_PROFILER_STARTUP"
#define SHUTDOWN "MOZ_PROFILER_SHUTDOWN"
#define TITLE "Firefox's own profile"
#define NO_FRAMES "Firefox's script frames are not recorded"

/*
 * Its walk of native stacks is left off: that reads unwind tables for seconds in each process.
 * Threads that run no script are better left to our sampler.
 */
static const char *const usual_settings[][2] = {
    {STARTUP, "1"},
    {STARTUP "_FEATURES", "js,cpu,nomarkerstacks"},
    {STARTUP "_FILTERS", "GeckoMain,DOM Worker"},
    {STARTUP "_ENTRIES", "67108864"}, /* of 8 bytes, taken only as they fill */
};

/* The profiler is costly, so below a wrapper it runs only if the user starts it. */
static bool is_wanted(const struct launch_plan *plan)
{
    const char *own = getenv(STARTUP);
    if (own)
        return *own && (own[1] || !strchr("0Nn", *own));
    const char *program = path_basename(plan->command[0]);
    return strcmp(program, "firefox") == 0 || text_starts_with(program, "firefox-");
}

static void prepare_launch(struct launch_plan *plan)
{
    if (!is_wanted(plan))
        return;
    const char *own_path = getenv(SHUTDOWN);
    if (own_path && (!*own_path || strstr(own_path, "%p"))) {
        launch_plan_note(plan, NO_FRAMES ", since " SHUTDOWN " names no one file",
                         "Unset it, or give what Firefox writes to `jitsight report`.");
        return;
    }
    if (!plan->can_import) {
        launch_plan_note(plan, NO_FRAMES ", since they are added to one whole file at the end",
                         "Record to a file, without --ring or --rotate, and with a TMPDIR.");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(usual_settings); i++) {
        if (!getenv(usual_settings[i][0]))
            launch_plan_set(plan, usual_settings[i][0], usual_settings[i][1]);
    }
    AUTO_FREE char *path =
        own_path ? text_copy(own_path) : text_format("%s/firefox.json", plan->scratch_directory);
    launch_plan_set(plan, SHUTDOWN, path);
    launch_plan_import(plan, path, TITLE,
                       "Quit Firefox from its menu, not with Ctrl-C; and if another is open, "
                       "start this one with --no-remote --profile DIR.");
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    (void)host;
    (void)state;
    return strcmp(path_basename(mapping->image->path), "libxul.so") == 0;
}

static const char *unnamed_fix(void *state)
{
    (void)state;
    return "Only Firefox's profiler names it: use `jitsight record -- firefox`, or set " STARTUP
           "=1 for a wrapper.";
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    (void)state;
    (void)given;
    outlook_deny(outlook, FEATURE_BIT(MACHINE_CODE),
                 "Firefox does not say where its JIT's code lies", "Nothing adds it.");
    outlook_deny(outlook, FEATURES_ALL, "only a launch can start Firefox's own profiler",
                 "Use `jitsight record -- firefox`, or set " STARTUP "=1 for a wrapper.");
}

const struct runtime firefox_runtime = {
    .name = "firefox",
    .title = "Firefox",
    .prepare_launch = prepare_launch,
    .recognise = recognise,
    .foresee = foresee,
    .unnamed_fix = unnamed_fix,
};

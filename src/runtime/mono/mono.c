#include "runtime/mono/mono.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/fork.h"
#include "runtime/mono/label.h"
#include "runtime/mono/launch.h"
#include "runtime/mono/step.h"
#include "runtime/mono/version.h"

#define STACK_BYTES (32 * KIB)

struct mono {
    struct runtime_host *host;
    bool has_module;
    bool has_noted_absence;
};

static uint32_t stack_size(const char *program)
{
    static const char *const programs[] = {"mono", "mono-sgen", "mono-boehm", "mcs", "xbuild"};
    for (size_t index = 0; index < COUNT_OF(programs); index++)
        if (strcmp(program, programs[index]) == 0)
            return STACK_BYTES;
    return 0;
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol symbol;
    if (!binary || !binary_find_export(binary, "mono_jit_init_version", &symbol))
        return false;
    mono_read_version(binary, host->version, sizeof host->version);
    struct mono *mono = allocate(sizeof *mono);
    /* A fork has its parent's code, and hears nothing from the module. The parent speaks for it. */
    bool is_fork = fork_is_mere(host->process);
    *mono = (struct mono){.host = host, .has_noted_absence = host->plan && is_fork};
    *state = mono;
    return true;
}

static bool name_code(void *state, struct code *code)
{
    struct mono *mono = state;
    if (!mono_read_module_label(code))
        return mono_read_map_label(code);
    mono->has_module = true;
    return true;
}

static const char *unnamed_fix(void *state)
{
    const struct mono *mono = state;
    if (!mono->host->plan)
        return "Start the program under jitsight record. With MONO_ENV_OPTIONS=--jitmap, an attach "
               "names all but the newest few dozen methods.";
    if (mono->has_module)
        return "Mono leaves a few of its stubs unannounced; nothing can name them.";
    const char *obstacle = mono_launch_obstacle(mono->host->plan);
    return obstacle ? obstacle
                    : "Let MONO_ENV_OPTIONS and LD_LIBRARY_PATH reach Mono. A program that embeds "
                      "Mono must call mono_profiler_load(\"jitsight\") before it starts it.";
}

static void note_absence(struct mono *mono)
{
    struct runtime_host *host = mono->host;
    mono->has_noted_absence = true;
    if (host->plan)
        host->note(host, "Mono did not load our profiler module, which names its methods",
                   unnamed_fix(mono));
    else
        host->note(host,
                   "after an attach, Mono gives only native frames and the names in its perf map",
                   "Start the program under jitsight record, for all methods with their files and "
                   "lines, collections, compilations and --trace.");
}

/* The module tells of the first trampolines before any code that Mono has made can run. */
static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct mono *mono = state;
    if (!mono->has_module && !mono->has_noted_absence &&
        (!mono->host->plan || (place->code && mono_kind_of(place->code)) ||
         (place->mapping && !place->code && !place->mapping->image->binary)))
        note_absence(mono);
    return mono_step(walk, place);
}

/* Most of these names are there only if the runtime's debug file is installed. */
static enum tier classify_function(const char *name)
{
    static const char *const collector[] = {
        "mono_gc_collect",
        "sgen_gc_collect",
        "sgen_perform_collection",
        "sgen_stop_world",
        "collect_nursery",
        "major_",
        "drain_gray_stack",
        "GC_collect",
        "GC_mark",
        NULL,
    };
    static const char *const compiler[] = {"mini_method_compile", "mono_method_to_ir", NULL};
    if (text_starts_with_any(name, collector))
        return TIER_GC;
    return text_starts_with_any(name, compiler) ? TIER_COMPILER : TIER_RUNTIME;
}

static enum tier classify_thread(const char *name)
{
    return strcmp(name, "SGen worker") == 0 ? TIER_GC : TIER_UNKNOWN;
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    outlook_waive(outlook, FEATURE_BIT(INTERPRETED),
                  "Mono compiles every method, unless it is given --interpreter");
    outlook_waive(outlook, FEATURE_BIT(TIERS), "Mono's JIT has one tier");
    outlook_deny(outlook, FEATURE_BIT(INLINING), "Mono does not say what it inlined",
                 "Start Mono with -O=-inline. That changes what is measured.");
    outlook_deny(outlook, FEATURE_BIT(LINES) | FEATURE_BIT(EVENTS),
                 "only a launch can load our profiler module", OUTLOOK_LAUNCH_FIX);
    if (given->has_perf_map)
        outlook_limit(outlook, FEATURE_BIT(NAMES),
                      "Mono buffers its perf map, which so lacks the last few dozen methods",
                      OUTLOOK_LAUNCH_FIX);
    else
        outlook_deny(outlook, FEATURES_OF_CODE, "Mono writes no perf map", unnamed_fix(state));
}

const struct runtime mono_runtime = {
    .name = "mono",
    .title = "Mono",
    .offer = {.launched = ACTIVITY_BIT(ACTIVITY_ALLOC) | ACTIVITY_BIT_EVERY_ALLOC |
                          ACTIVITY_BIT(ACTIVITY_THROW) | ACTIVITY_BIT(ACTIVITY_MONITOR) |
                          ACTIVITY_BIT(ACTIVITY_CALL) | ACTIVITY_BIT(ACTIVITY_HEAP_SHOT)},
    .prepare_launch = mono_prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .step = step,
    .classify_function = classify_function,
    .classify_thread = classify_thread,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = free,
};

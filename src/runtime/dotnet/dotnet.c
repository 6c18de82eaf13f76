#include "runtime/dotnet/dotnet.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/dotnet/label.h"
#include "runtime/dotnet/session.h"
#include "runtime/dotnet/settings.h"
#include "runtime/dotnet/step.h"
#include "runtime/dotnet/stubs.h"
#include "runtime/version_text.h"

#define COMPILER_LIBRARY "libclrjit.so"
/* The JIT runs on the stack of the thread that needs a method, and needs much of it. */
#define STACK_BYTES (48 * KIB)
#define VERSION_MARK "@(#)Version "
#define TRACEABLE (ACTIVITY_BIT(ACTIVITY_THROW) | ACTIVITY_BIT(ACTIVITY_MONITOR))

struct dotnet {
    struct runtime_host *host;
    struct dotnet_session *session;
    struct code *unannounced_stub; /* only if we have seen to it that methods are announced */
    struct dotnet_outlines outlines;
    bool has_met_compiler;
};

static uint32_t stack_size(const char *program)
{
    return strcmp(program, "dotnet") == 0 ? STACK_BYTES : 0;
}

/* A shared framework lives in a folder named for its version. Any other has only its file's. */
static void read_version(struct runtime_host *host, const struct image *image)
{
    static const char framework[] = "/Microsoft.NETCore.App/";
    const char *folder = strstr(image->path, framework);
    if (!folder) {
        version_text_find(image->binary, ".data", VERSION_MARK, host->version,
                          sizeof host->version);
        return;
    }
    folder += strlen(framework);
    snprintf(host->version, sizeof host->version, "%.*s", (int)strcspn(folder, "/"), folder);
}

/* The second is how a single-file application, which has the runtime linked in, is known. */
static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol symbol;
    if (!binary || (!binary_find_export(binary, "coreclr_initialize", &symbol) &&
                    !binary_find_export(binary, "g_dacTable", &symbol)))
        return false;
    read_version(host, mapping->image);
    struct dotnet *dotnet = allocate_zeroed(1, sizeof *dotnet);
    dotnet->host = host;
    dotnet->session = dotnet_session_new(host);
    if (host->plan && !dotnet_user_has_chosen_perf_map())
        dotnet->unannounced_stub = dotnet_unannounced_stub_new(0);
    *state = dotnet;
    return true;
}

static bool name_code(void *state, struct code *code)
{
    (void)state;
    return dotnet_read_label(code);
}

static void poll_events(void *state, uint64_t now)
{
    struct dotnet *dotnet = state;
    dotnet_session_poll(dotnet->session, now);
}

static struct error *begin_tracing(void *state)
{
    struct dotnet *dotnet = state;
    return dotnet_session_attach(dotnet->session);
}

static bool grant(void *state, enum wish wish)
{
    struct dotnet *dotnet = state;
    return wish == WISH_COLLECT && dotnet_collect_garbage(dotnet->host);
}

static enum tier classify_compiler(const char *name)
{
    (void)name;
    return TIER_COMPILER;
}

/* The JIT is a library of its own, and no runtime, so it has only a way to classify. */
static bool claim_compiler(struct image *image)
{
    static const struct runtime compiler = {.name = "dotnet",
                                            .classify_function = classify_compiler};
    bool is_compiler = strcmp(path_basename(image->path), COMPILER_LIBRARY) == 0;
    if (is_compiler)
        image->runtime = &compiler;
    return is_compiler;
}

/* A launch's dump has each method before it runs. */
static struct dotnet_outlines *outlines_of(struct dotnet *dotnet)
{
    return dotnet->host->plan || dotnet->host->is_replay ? NULL : &dotnet->outlines;
}

static enum step step_stub(struct dotnet *dotnet, struct walk *walk, const struct place *place)
{
    enum step result = dotnet_step_stub(walk, place, dotnet->unannounced_stub, outlines_of(dotnet));
    struct dotnet_census *census = dotnet_session_census(dotnet->session);
    if (result != STEP_DECLINED && !place->code && census)
        dotnet_census_suspect_stub(census, place->address, walk->time);
    return result;
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct dotnet *dotnet = state;
    dotnet_session_want_names(dotnet->session);
    if (!dotnet->has_met_compiler && place->mapping)
        dotnet->has_met_compiler = claim_compiler(place->mapping->image);
    if (walk->process->word_size != sizeof(uint64_t))
        return STEP_DECLINED;
    dotnet_outlines_age(&dotnet->outlines, walk->time);
    enum step result = dotnet_step_method(walk, place, outlines_of(dotnet));
    return result == STEP_DECLINED ? step_stub(dotnet, walk, place) : result;
}

/* The runtime has these names only if its debug file is installed. */
static enum tier classify_function(const char *name)
{
    return text_starts_with(name, "WKS::") || text_starts_with(name, "SVR::") ? TIER_GC
                                                                              : TIER_RUNTIME;
}

static enum tier classify_thread(const char *name)
{
    if (text_starts_with(name, ".NET Tiered"))
        return TIER_COMPILER;
    if (strcmp(name, ".NET BGC") == 0 || strcmp(name, ".NET Server GC") == 0)
        return TIER_GC;
    return TIER_UNKNOWN;
}

static const char *unnamed_fix(void *state)
{
    const struct dotnet *dotnet = state;
    if (!dotnet->host->plan)
        return "An attach learns names through .NET's diagnostics socket, and misses a few. If "
               "much is missing, start the program under jitsight record.";
    if (dotnet_user_has_chosen_perf_map())
        return "Unset your own PerfMapEnabled and PerfMapStubGranularity settings.";
    return ".NET leaves a few stubs and precompiled methods unannounced. If much is missing, let "
           "the DOTNET_PerfMap variables reach the program.";
}

static struct error *check_session(const struct runtime_host *host)
{
    if (dotnet_user_has_declined_events(host->tracing))
        return error_with_fix(
            error_new("DOTNET_EnableEventPipe=0 tells jitsight to ask for nothing"),
            "Run jitsight without it.");
    struct error *error = diagnostics_check(host->process);
    return error
               ? error_with_fix(error, "Start the program without DOTNET_EnableDiagnostics=0, and "
                                       "keep cleaners from the socket in its TMPDIR.")
               : NULL;
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    const struct dotnet *dotnet = state;
    outlook_waive(outlook, FEATURE_BIT(INTERPRETED), ".NET compiles every method");
    outlook_deny(outlook, FEATURE_BIT(INLINING), ".NET does not say where inlined code lies",
                 "Mark a method NoInlining to see it apart. That changes what is measured.");
    outlook_deny(outlook, FEATURE_BIT(LINES), ".NET does not tell of source lines",
                 "Nothing adds them. `jitsight annotate` shows the cost of each instruction.");
    bool has_files = given->has_perf_map || given->has_jitdump;
    struct error *obstacle = check_session(dotnet->host);
    outlook_obstruct(outlook, has_files ? FEATURE_BIT(EVENTS) : FEATURES_ALL, obstacle);
    if (obstacle && !given->has_jitdump)
        outlook_limit(outlook, FEATURE_BIT(NAMES), "its perf map lacks precompiled methods",
                      obstacle->fix);
    error_free(obstacle);
}

static void close_dotnet(void *state)
{
    struct dotnet *dotnet = state;
    dotnet_session_close(dotnet->session);
    dotnet_outlines_free(&dotnet->outlines);
    code_release(dotnet->unannounced_stub);
    free(dotnet);
}

const struct runtime dotnet_runtime = {
    .name = "dotnet",
    .title = ".NET",
    .offer = {TRACEABLE, TRACEABLE, TRACEABLE},
    .prepare_launch = dotnet_prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll_events,
    .step = step,
    .classify_function = classify_function,
    .classify_thread = classify_thread,
    .begin_tracing = begin_tracing,
    .grant = grant,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = close_dotnet,
};

#include "runtime/node/attach.h"

#include "runtime/node/inject.h"
#include "runtime/node/launch.h"

#define UNNAMED_CAUSE "V8 did not name an interpreted function"
#define INJECT_FIX \
    "Add --inject, which sends SIGUSR1, or start the program with `jitsight record -- node ...`."

static const struct problem unnamed_on_launch = {
    PROBLEM_UNNAMED, UNNAMED_CAUSE,
    "Let NODE_OPTIONS and JITSIGHT_CHANNEL reach node, and allow addons. Where that is not "
    "enough, as in a program from a snapshot, attach with -p; before Node 14, use "
    "--perf-basic-prof."};
static const struct problem unnamed_on_attach = {PROBLEM_UNNAMED, UNNAMED_CAUSE, NODE_LAUNCH_FIX};
static const struct problem unnamed_unread = {PROBLEM_UNNAMED, UNNAMED_CAUSE, INJECT_FIX};

/* Perf events ask for fewer rights than reading memory does. */
static bool may_read(const struct node_frames *frames)
{
    uint8_t byte = 0;
    return memory_read(frames->heap.memory, frames->bias + frames->build.builtins.address, &byte,
                       sizeof byte) ||
           !frames->heap.memory->denied;
}

/* NULL if nothing stands in the way. */
static const char *find_obstacle(struct node_frames *frames)
{
    if (!frames->heap.memory)
        return "the layout of its V8 is unknown";
    if (!node_build_knows_builtins(&frames->build))
        return "it is stripped of its symbols";
    return may_read(frames) ? NULL : "we may not read its memory (see kernel.yama.ptrace_scope)";
}

void node_attach_prepare(struct node_frames *frames)
{
    const struct runtime_host *host = frames->host;
    frames->unnamed = host->plan ? &unnamed_on_launch : &unnamed_on_attach;
    if (host->plan || host->is_replay)
        return;
    if (find_obstacle(frames))
        frames->unnamed = &unnamed_unread;
    /* A stripped build's compiled code can still be found, and the hook does not list all of it. */
    if (!frames->heap.memory || !may_read(frames))
        return;
    frames->finder.heap = &frames->heap;
    bytecode_sizes_read(frames->build.binary, &frames->finder.sizes);
}

struct error *node_attach_begin(struct node_frames *frames)
{
    struct runtime_host *host = frames->host;
    const char *obstacle = host->is_replay ? NULL : find_obstacle(frames);
    if (!obstacle)
        return NULL;
    if (host->tracing->may_inject) {
        frames->unnamed = &unnamed_on_attach;
        return node_inject(host);
    }
    AUTO_FREE char *cause =
        text_format("Node %s needs --inject, since it cannot be read from outside: %s",
                    host->version, obstacle);
    host->note(host, cause, INJECT_FIX);
    return NULL;
}

static void foresee_obstacle(const struct node_frames *frames, const struct circumstances *given,
                             const char *obstacle, struct outlook *outlook)
{
    AUTO_FREE char *cause = text_format("this Node cannot be read from outside: %s", obstacle);
    uint32_t lost = FEATURES_OF_CODE;
    if (frames->finder.heap)
        lost = FEATURE_BIT(INTERPRETED);
    else if (given->has_perf_map || given->has_jitdump)
        lost = FEATURE_BIT(INTERPRETED) | FEATURE_BIT(INLINING) | FEATURE_BIT(LINES);
    outlook_deny(outlook, lost, cause, INJECT_FIX);
    outlook_limit(outlook, FEATURE_BIT(NAMES) | FEATURE_BIT(LINES), cause, INJECT_FIX);
}

void node_attach_foresee(struct node_frames *frames, const struct circumstances *given,
                         struct outlook *outlook)
{
    const char *obstacle = find_obstacle(frames);
    /* The hook does not help with these: they are read from outside after a launch too. */
    if (!frames->heap.memory)
        outlook_deny(outlook, FEATURE_BIT(INLINING), "the layout of its V8 is unknown",
                     "Use Node 20, 22, 24 or 26, built without pointer compression.");
    outlook_obstruct(outlook, FEATURE_BIT(INLINING), given->memory_denial);
    if (obstacle)
        foresee_obstacle(frames, given, obstacle, outlook);
    if (given->has_perf_map || given->has_jitdump)
        outlook_limit(outlook, FEATURE_BIT(LINES),
                      "the names in its own perf map or jitdump come first, and have no lines",
                      "Start Node without --perf-basic-prof and --perf-prof.");
    outlook_deny(outlook, FEATURE_BIT(EVENTS),
                 "V8 tells of collections and compilations only to the hook of a launch",
                 OUTLOOK_LAUNCH_FIX);
}

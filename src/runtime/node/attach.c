#include "runtime/node/attach.h"

#include "runtime/node/inject.h"

#define UNNAMED_CAUSE "V8 did not name an interpreted function"
#define INJECT_FIX "Add --inject, or start the program with `jitsight record -- node ...`."

static const struct problem unnamed_on_launch = {
    PROBLEM_UNNAMED, UNNAMED_CAUSE,
    "Let NODE_OPTIONS and JITSIGHT_CHANNEL reach node, and allow addons."};
static const struct problem unnamed_on_attach = {
    PROBLEM_UNNAMED, UNNAMED_CAUSE, "Start the program with `jitsight record -- node ...`."};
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
        text_format("Node %s cannot be read from outside: %s", host->version, obstacle);
    host->note(host, cause, INJECT_FIX);
    return NULL;
}

#include "runtime/node/node.h"

#include <stdlib.h>

#include "runtime/node/attach.h"
#include "runtime/node/classify.h"
#include "runtime/node/frames.h"
#include "runtime/node/inlining.h"
#include "runtime/node/launch.h"
#include "runtime/node/v8_source.h"

#define STACK_BYTES (32 * 1024)
#define DECIMAL 10
/* Later releases of Node keep the feedback of comparisons in the bytecode itself. */
#define LAST_WITH_CONSTANT_BYTECODE 24

static uint32_t stack_size(const char *program)
{
    return node_is_program(program) ? STACK_BYTES : 0;
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct node_frames frames = {.host = host, .process = host->process, .bias = mapping->bias};
    struct binary *binary = mapping->image->binary;
    if (!binary || !node_build_read(binary, &frames.build))
        return false;
    binary_retain(binary);
    node_build_version(&frames.build, host->version, sizeof host->version);
    unsigned long major = strtoul(host->version, NULL, DECIMAL);
    frames.has_constant_bytecode = major && major <= LAST_WITH_CONSTANT_BYTECODE;
    if (!host->is_replay && v8_layout_read(binary, &frames.heap.layout))
        frames.heap.memory = &host->process->memory;
    struct node_frames *kept = *state = bytes_copy(&frames, sizeof frames);
    kept->inlining = (struct node_inlining){.host = host, .heap = &kept->heap};
    node_attach_prepare(*state);
    return true;
}

static bool name_code(void *state, struct code *code)
{
    struct node_frames *frames = state;
    bool known_as_bytecode = code->flags & CODE_BYTECODE;
    if (!node_label_read(code, binary_info(frames->build.binary)->path))
        return false;
    if (code->kind == NODE_TRAMPOLINE)
        node_frames_see_builtin(frames, code->address);
    /* A function's copy of the trampoline has the same label as its bytecode. */
    if (code->kind == NODE_BYTECODE && !known_as_bytecode &&
        (code->bytes || process_locate(frames->process, code->address).mapping)) {
        code->kind = NODE_TRAMPOLINE_COPY;
        code->flags = CODE_FRAME_POINTER;
    }
    /*
     * Only a jitdump's lines name files. V8 gives there the lines of inlined functions as if they
     * were the outer one's, and bytecode offsets as if they were in baseline code.
     */
    if (code->lines.count && code->lines.items[0].file)
        vector_free(&code->lines);
    if (code->flags & CODE_BYTECODE && frames->has_constant_bytecode)
        code->flags |= CODE_CONSTANT;
    return true;
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    return node_frames_step(state, walk, place);
}

static size_t describe(void *state, const struct code *code, uint32_t offset,
                       struct source_scope scopes[SOURCE_SCOPE_LIMIT], struct code_span *span)
{
    struct node_frames *frames = state;
    return frames->heap.memory
               ? node_inlining_describe(&frames->inlining, code, offset, scopes, span)
               : 0;
}

static const char *unnamed_fix(void *state)
{
    const struct node_frames *frames = state;
    return frames->unnamed->fix;
}

static void poll_node(void *state, uint64_t now)
{
    (void)now;
    struct node_frames *frames = state;
    finder_tidy(&frames->finder);
    v8_scripts_trim(&frames->heap);
}

static struct error *begin_tracing(void *state)
{
    return node_attach_begin(state);
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    node_attach_foresee(state, given, outlook);
}

static void close_node(void *state)
{
    struct node_frames *frames = state;
    binary_release(frames->build.binary);
    node_frames_free(frames);
    free(frames);
}

/* There is no classify_thread: V8's helper threads both collect and compile. */
const struct runtime node_runtime = {
    .name = "node",
    .title = "Node",
    .snippet = {.program = "node",
                .extension = ".js",
                .example = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                           "console.log(fib(40));\n"},

    .prepare_launch = node_prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll_node,
    .step = step,
    .describe = describe,
    .classify_function = node_classify_function,
    .begin_tracing = begin_tracing,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = close_node,
};

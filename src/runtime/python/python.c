#include "runtime/python/python.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/python/absence.h"
#include "runtime/python/function.h"
#include "runtime/python/launch.h"
#include "runtime/python/reader.h"
#include "runtime/python/trampoline.h"
#include "runtime/python/unbuffered.h"
#include "runtime/python/weave.h"

#define PYTHON_3 0x03000000
#define FIRST_WITH_TRAMPOLINES 0x030c0000
#define STACK_BYTES (32 * KIB)
/* CPython runs for a moment before it switches trampolines on. This much is more than that. */
#define START_UP_SAMPLES 40
#define START_UP_TIME (100 * MILLISECOND)

/* Its address marks code as ours. */
static const char trampoline_compiler[] = "CPython";

struct python {
    struct runtime_host *host;
    const struct image *image;
    uint64_t evaluator_start; /* in the process */
    uint64_t evaluator_size;
    struct python_ways ways;

    struct reader *reader; /* NULL unless samples carry captures; only `capture` may use it */
    struct weave weave;
    bool is_weaving;         /* in this walk */
    bool has_left_evaluator; /* in its last step */

    const struct trampoline *trampoline; /* the last that we met */
    bool has_names;
    bool has_noted_cost;
    bool has_noted_absence;
    /* Those that passed through the interpreter's binary. */
    uint64_t samples;
    uint64_t first_sample;
    uint64_t last_sample;
};

static const struct problem unnamed_function = {
    PROBLEM_UNNAMED,
    "a Python function is missing from the perf map",
    "Check that the program may write /tmp/perf-PID.map, and that nothing deletes it.",
};

static uint32_t stack_size(const char *program)
{
    return text_starts_with(program, "python") ? STACK_BYTES : 0;
}

/* A program that only links libpython does not say its version, but its name does. */
static bool can_capture(struct binary *binary)
{
    struct layout layout;
    uint64_t runtime;
    const struct binary_info *info = binary_info(binary);
    if (layout_version(binary))
        return layout_find(binary, &layout, &runtime);
    const char *minor = text_after(path_basename(info->path), "python3.");
    return minor && info->word_size == sizeof(uint64_t) &&
           layout_knows(PYTHON_3 | (uint8_t)strtoul(minor, NULL, 10) << 16);
}

static void describe_version(struct runtime_host *host, uint32_t version, const char *path)
{
    const char *in_name = strstr(path_basename(path), "python");
    unsigned major = version >> 24;
    unsigned minor = version >> 16 & 0xff;
    if (version) {
        snprintf(host->version, sizeof host->version, "%u.%u.%u", major, minor,
                 version >> 8 & 0xff);
    } else if (in_name) {
        in_name += strlen("python");
        int length = (int)strspn(in_name, "0123456789.");
        snprintf(host->version, sizeof host->version, "%.*s",
                 length - (length && in_name[length - 1] == '.'), in_name);
    }
}

/* A binary that BOLT has reordered has code on both sides of its data. */
static void open_reader(struct python *python, const struct mapping *mapping)
{
    struct layout layout;
    uint64_t runtime;
    python->ways.is_readable = layout_find(mapping->image->binary, &layout, &runtime);
    if (!python->ways.is_readable || !python->host->has_captures)
        return;
    runtime += mapping->bias;
    python->reader =
        reader_new(&layout, python->host->process->pid, runtime, MIN(mapping->start, runtime),
                   MAX(mapping->end, python->evaluator_start + python->evaluator_size));
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol evaluator;
    if (!binary || (!binary_find_export(binary, "_PyEval_EvalFrameDefault", &evaluator) &&
                    !binary_find_export(binary, "PyEval_EvalFrameEx", &evaluator)))
        return false;
    uint32_t version = layout_version(binary);
    struct python *python = allocate(sizeof *python);
    *python = (struct python){
        .host = host,
        .image = mapping->image,
        .evaluator_start = evaluator.address + mapping->bias,
        .evaluator_size = evaluator.size,
        .ways.has_trampolines = version >= FIRST_WITH_TRAMPOLINES,
    };
    describe_version(host, version, mapping->image->path);
    open_reader(python, mapping);
    if (python->ways.has_trampolines && python_launch_uses_trampolines(host->plan)) {
        host->caused_perf_map = true;
        launch_plan_hint(host->plan,
                         "If that was a RecursionError or a crash, the cause may be CPython's "
                         "trampolines, which jitsight switched on. Record again with --sampler "
                         "suspend, or " TRAMPOLINE_SWITCH "=0.");
    }
    *state = python;
    return true;
}

/* "py::QUALIFIED_NAME:FILE" */
static bool name_code(void *state, struct code *code)
{
    struct python *python = state;
    const char *name = text_after(code->label, "py::");
    const char *colon = name ? strchr(name, ':') : NULL;
    if (!colon || colon == name)
        return false;
    code->function = function_named(arena_copy(&code->arena, name, colon - name), colon + 1);
    code->kind = 1;
    code->compiler = trampoline_compiler;
    code->tier = TIER_INTERPRETER;
    code->flags &= ~CODE_COUNTED;
    python->has_names = true;
    python->trampoline = trampoline_of_size(code->size);
    return true;
}

static void capture(void *state, const struct still_thread *thread, struct buffer *out)
{
    struct python *python = state;
    if (python->reader)
        reader_capture(python->reader, thread, out);
}

/* Where there are both, frames say more than trampolines. */
static void begin_walk(void *state, const struct capture *capture, uint64_t time)
{
    struct python *python = state;
    python->is_weaving = python->reader && (capture || !python->has_names);
    python->has_left_evaluator = false;
    if (python->is_weaving)
        weave_begin(&python->weave, capture, time);
}

/* A trampoline calls nothing but the evaluator, whose time is the Python function's own. */
static void drop_evaluator(const struct python *python, struct walk *walk)
{
    if (walk->interrupted || !walk->frames.count)
        return;
    const struct frame *callee = &vector_last(&walk->frames);
    if (!callee->code && callee->image == python->image)
        walk->frames.count--;
}

static bool is_in_evaluator(const struct python *python, uint64_t address)
{
    return address - python->evaluator_start < python->evaluator_size;
}

static enum step step_named(struct python *python, struct walk *walk, const struct place *place)
{
    python->has_names = true;
    python->trampoline = trampoline_of_size(place->code->size);
    if (!python->is_weaving) {
        drop_evaluator(python, walk);
        walk_add(walk, place);
    }
    if (!python->trampoline)
        return walk_leave(walk, place);
    return walk->interrupted ? trampoline_leave(python->trampoline, walk, place->offset)
                             : trampoline_leave_call(python->trampoline, walk);
}

/* Anonymous code that has called the evaluator is a trampoline, even if the map has not said so. */
static enum step step_unnamed(struct python *python, struct walk *walk, const struct place *place)
{
    if (!python->trampoline || walk->interrupted)
        return STEP_DECLINED;
    if (!python->is_weaving) {
        drop_evaluator(python, walk);
        walk_add_unnamed(walk, place->address, &unnamed_function);
    }
    return trampoline_leave_call(python->trampoline, walk);
}

static void count_sample(struct python *python, uint64_t time)
{
    if (time == python->last_sample)
        return;
    if (!python->samples++)
        python->first_sample = time;
    python->last_sample = time;
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct python *python = state;
    bool calls_evaluator = python->has_left_evaluator && walk->frames.count;
    python->has_left_evaluator = is_in_evaluator(python, place->address);
    if (place->code)
        return place->code->compiler == trampoline_compiler ? step_named(python, walk, place)
                                                            : STEP_DECLINED;
    if (!place->mapping || !place->mapping->image->binary)
        return calls_evaluator ? step_unnamed(python, walk, place) : STEP_DECLINED;
    if (place->mapping->image != python->image)
        return STEP_DECLINED;
    count_sample(python, walk->time);
    return python->is_weaving ? weave_step(&python->weave, walk, place, python->has_left_evaluator)
                              : STEP_DECLINED;
}

static enum tier classify_function(const char *name)
{
    static const char *const collector[] = {
        "gc_collect",         "_PyGC_Collect",
        "PyGC_Collect",       "_Py_RunGC",
        "deduce_unreachable", "visit_decref",
        "visit_reachable",    "move_unreachable",
        "subtract_refs",      NULL,
    };
    static const char *const compiler[] = {
        "_PyPegen_",    "_PyAST_",   "_PyCompile_", "_PyCfg_",
        "_PySymtable_", "compiler_", "symtable_",   NULL,
    };
    if (text_starts_with_any(name, collector))
        return TIER_GC;
    return text_starts_with_any(name, compiler) ? TIER_COMPILER : TIER_RUNTIME;
}

static void note_cost(struct runtime_host *host)
{
    host->note(host,
               "CPython's trampolines, which name Python functions, slow call-heavy code by up to "
               "40%, and make Python calls use C stack: deep recursion may raise RecursionError "
               "sooner, or overflow a small thread stack",
               "With --sampler suspend and " TRAMPOLINE_SWITCH
               " unset, CPython 3.11 to 3.14 need none.");
}

static void poll_python(void *state, uint64_t now)
{
    struct python *python = state;
    (void)now;
    if (python->has_names && !python->has_noted_cost) {
        note_cost(python->host);
        python->has_noted_cost = true;
    }
    if (!python->has_names && !python->reader && !python->has_noted_absence &&
        python->samples > START_UP_SAMPLES &&
        python->last_sample - python->first_sample > START_UP_TIME) {
        python_note_absence(python->host, python->ways);
        python->has_noted_absence = true;
    }
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    const struct python *python = state;
    outlook_waive(outlook, FEATURE_BIT(INLINING) | FEATURE_BIT(TIERS) | FEATURE_BIT(MACHINE_CODE),
                  "CPython only interprets");
    outlook_deny_events(outlook);
    /* Trampolines give names without any of the three. */
    uint32_t read = python->has_names ? FEATURE_BIT(LINES) : FEATURES_OF_CODE;
    if (!python->ways.is_readable)
        outlook_deny(outlook, read, "this CPython cannot be read from outside",
                     python->ways.has_trampolines && !python->has_names
                         ? "Use a 64-bit CPython from 3.11 to 3.14, or start this one "
                           "with " TRAMPOLINE_SWITCH "=1."
                         : "Use a 64-bit CPython from 3.11 to 3.14.");
    outlook_obstruct(outlook, read, given->memory_denial);
    outlook_obstruct(outlook, read, given->hold_denial);
}

static void close_python(void *state)
{
    struct python *python = state;
    reader_free(python->reader);
    snapshot_free(&python->weave.snapshot);
    free(python);
}

const struct runtime python_runtime = {
    .name = "python",
    .title = "Python",
    .snippet = {.program = "python3",
                .extension = ".py",
                .example = "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n\n"
                           "print(fib(34))\n"},

    .prepare_launch = python_launch_prepare,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll_python,
    .can_capture = can_capture,
    .capture = capture,
    .begin_walk = begin_walk,
    .drops_unwritten = python_drops_unwritten,
    .step = step,
    .classify_function = classify_function,
    .foresee = foresee,
    .close = close_python,
};

#include "runtime/python/python.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/python/trampoline.h"

#define SWITCH "PYTHONPERFSUPPORT"
#define DUMP_SWITCH "PYTHON_PERF_JIT_SUPPORT"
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
    bool has_support;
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

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

static bool user_has_chosen(const struct launch_plan *plan)
{
    for (char *const *word = plan->command; *word; word++)
        if (text_starts_with(*word, "-Xperf") || text_starts_with(*word, SWITCH "=") ||
            (strcmp(*word, "-X") == 0 && word[1] && text_starts_with(word[1], "perf")))
            return true;
    return is_set(SWITCH) || is_set(DUMP_SWITCH);
}

static bool is_utf8(const char *text)
{
    uint32_t character;
    for (size_t length = 1; length && *text; text += length)
        length = text_decode_utf8(text, &character);
    return !*text;
}

/* With trampolines, code from a file whose path is not UTF-8 raises an exception. */
static bool has_unsafe_path(const struct launch_plan *plan)
{
    for (char *const *word = plan->command; *word; word++)
        if (!is_utf8(*word))
            return true;
    AUTO_FREE char *directory = getcwd(NULL, 0);
    return directory && !is_utf8(directory);
}

/* CPython refuses to start if it cannot make its trampolines. It inherits any such ban from us. */
static bool may_make_code(void)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    bool allowed = mprotect(page, 1, PROT_READ | PROT_EXEC) == 0;
    munmap(page, 1);
    return allowed;
}

static bool is_ours_to_switch_on(const struct launch_plan *plan)
{
    return plan && !user_has_chosen(plan) && !has_unsafe_path(plan) && may_make_code();
}

static void prepare_launch(struct launch_plan *plan)
{
    if (is_ours_to_switch_on(plan))
        launch_plan_set(plan, SWITCH, "1");
}

static uint32_t stack_size(const char *program)
{
    return text_starts_with(program, "python") ? STACK_BYTES : 0;
}

/* As PY_VERSION_HEX; 0 before 3.11. */
static uint32_t read_version(struct binary *binary)
{
    struct symbol symbol;
    uint32_t version = 0;
    if (binary_find_export(binary, "Py_Version", &symbol))
        binary_read(binary, symbol.address, &version, sizeof version);
    return version;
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

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol evaluator;
    if (!binary || (!binary_find_export(binary, "_PyEval_EvalFrameDefault", &evaluator) &&
                    !binary_find_export(binary, "PyEval_EvalFrameEx", &evaluator)))
        return false;
    uint32_t version = read_version(binary);
    struct python *python = allocate(sizeof *python);
    *python = (struct python){
        .host = host,
        .image = mapping->image,
        .evaluator_start = evaluator.address + mapping->bias,
        .evaluator_size = evaluator.size,
        .has_support = version >= FIRST_WITH_TRAMPOLINES,
    };
    describe_version(host, version, mapping->image->path);
    if (python->has_support && is_ours_to_switch_on(host->plan)) {
        host->caused_perf_map = true;
        launch_plan_hint(
            host->plan, "If that was a RecursionError or a crash, the cause may be CPython's "
                        "trampolines, which jitsight switched on. Record again with " SWITCH "=0.");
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
    code->function = (struct source_function){
        .name = arena_copy(&code->arena, name, colon - name),
        .module = "python",
        .file = colon[1] ? colon + 1 : NULL,
        .flags = FUNCTION_MANAGED | (colon[-1] == '>' ? FUNCTION_GENERATED : 0),
    };
    code->kind = 1;
    code->compiler = trampoline_compiler;
    code->tier = TIER_INTERPRETER;
    code->flags &= ~CODE_COUNTED;
    python->has_names = true;
    python->trampoline = trampoline_of_size(code->size);
    return true;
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
    drop_evaluator(python, walk);
    walk_add(walk, place);
    if (!python->trampoline)
        return walk_leave(walk, place);
    return walk->interrupted ? trampoline_leave(python->trampoline, walk, place->offset)
                             : trampoline_leave_call(python->trampoline, walk);
}

/* Anonymous code that has called the evaluator is a trampoline, even if the map has not said so. */
static enum step step_unnamed(struct python *python, struct walk *walk, const struct place *place)
{
    if (!python->trampoline || walk->interrupted || !walk->frames.count ||
        !is_in_evaluator(python, vector_last(&walk->frames).address))
        return STEP_DECLINED;
    drop_evaluator(python, walk);
    walk_add_unnamed(walk, place->address, &unnamed_function);
    return trampoline_leave_call(python->trampoline, walk);
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct python *python = state;
    if (place->code)
        return place->code->compiler == trampoline_compiler ? step_named(python, walk, place)
                                                            : STEP_DECLINED;
    if (!place->mapping || !place->mapping->image->binary)
        return step_unnamed(python, walk, place);
    if (place->mapping->image == python->image && walk->time != python->last_sample) {
        if (!python->samples++)
            python->first_sample = walk->time;
        python->last_sample = walk->time;
    }
    return STEP_DECLINED;
}

static enum tier classify_function(const char *name)
{
    static const char *const collector[] = {
        "gc_collect",      "_PyGC_Collect",      "PyGC_Collect",
        "_Py_RunGC",       "deduce_unreachable", "visit_decref",
        "visit_reachable", "move_unreachable",   "subtract_refs",
    };
    static const char *const compiler[] = {
        "_PyPegen_", "_PyAST_", "_PyCompile_", "_PyCfg_", "_PySymtable_", "compiler_", "symtable_",
    };
    for (size_t i = 0; i < COUNT_OF(collector); i++)
        if (text_starts_with(name, collector[i]))
            return TIER_GC;
    for (size_t i = 0; i < COUNT_OF(compiler); i++)
        if (text_starts_with(name, compiler[i]))
            return TIER_COMPILER;
    return TIER_RUNTIME;
}

static void note_cost(struct runtime_host *host)
{
    host->note(host,
               "CPython's trampolines, which name Python functions, slow call-heavy code by up to "
               "40%, and make Python calls use C stack: deep recursion may raise RecursionError "
               "sooner, or overflow a small thread stack",
               "Set " SWITCH "=0 to record C frames only, with none of these effects.");
}

static void note_absence(const struct python *python)
{
    struct runtime_host *host = python->host;
    if (!python->has_support)
        host->note(host, "no Python functions are shown for CPython before 3.12, only C ones",
                   "Use CPython 3.12 or later.");
    else if (!host->plan)
        host->note(host, "no Python functions are shown: CPython was started without trampolines",
                   "Start it under jitsight record, or with " SWITCH "=1.");
    else if (user_has_chosen(host->plan))
        host->note(host,
                   "no Python functions are shown: your own setting did not yield their names",
                   "Unset " SWITCH " and " DUMP_SWITCH ", and run Python without -E and -I.");
    else if (has_unsafe_path(host->plan))
        host->note(host,
                   "no Python functions are shown: the command or the working directory is not "
                   "UTF-8, and CPython's trampolines fail on such paths",
                   "Rename it, or set " SWITCH "=1 if no Python file has such a path.");
    else
        host->note(
            host,
            "no Python functions are shown: CPython wrote no perf map, as happens with -E or "
            "-I, a cleared environment, a read-only /tmp or a build without trampolines",
            "Add -X perf to Python's options.");
}

static void poll_python(void *state, uint64_t now)
{
    struct python *python = state;
    (void)now;
    if (python->has_names && !python->has_noted_cost) {
        note_cost(python->host);
        python->has_noted_cost = true;
    }
    if (!python->has_names && !python->has_noted_absence && python->samples > START_UP_SAMPLES &&
        python->last_sample - python->first_sample > START_UP_TIME) {
        note_absence(python);
        python->has_noted_absence = true;
    }
}

const struct runtime python_runtime = {
    .name = "python",
        .title = "Python",
    .snippet = {"python3", ".py",
                "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n\n"
                "print(fib(34))\n"},

    .prepare_launch = prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll_python,
    .step = step,
    .classify_function = classify_function,
    .close = free,
};

#include "runtime/jsc/jsc.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/jsc/label.h"
#include "runtime/jsc/launch.h"
#include "runtime/jsc/step.h"
#include "runtime/jsc/version.h"

#define STACK_BYTES (63 * KIB)
/* With its JIT on, JavaScriptCore compiles long before its interpreter is sampled so often. */
#define WARM_UP_SAMPLES 100

struct jsc {
    struct runtime_host *host;
    struct jsc_stepper stepper;
    bool has_names;
    bool has_compiled_code;
    uint64_t interpreter_samples;
};

static uint32_t stack_size(const char *program)
{
    return strcmp(program, "jsc") == 0 ? STACK_BYTES : 0;
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol symbol;
    if (!binary || binary_info(binary)->word_size != sizeof(uint64_t) ||
        !binary_find_export(binary, "JSGlobalContextCreate", &symbol))
        return false;
    struct jsc_version version = {0};
    if (jsc_read_version(binary, &version))
        snprintf(host->version, sizeof host->version, "%" PRIu32 ".%" PRIu32 ".%" PRIu32,
                 version.major, version.minor, version.micro);
    host->caused_jitdump = jsc_launch_asked_for_dump(host->plan);
    struct jsc *jsc = allocate_zeroed(1, sizeof *jsc);
    jsc->host = host;
    jsc_stepper_init(&jsc->stepper, mapping->image);
    jsc->stepper.functions.is_readable = !host->is_replay && jsc_interpreted_knows(&version);
    *state = jsc;
    return true;
}

static bool name_code(void *state, struct code *code)
{
    struct jsc *jsc = state;
    if (!jsc_read_label(code))
        return false;
    jsc->has_names = true;
    jsc->has_compiled_code |= code->tier == TIER_BASELINE || code->tier == TIER_OPTIMISED;
    return true;
}

static void poll_jsc(void *state, uint64_t now)
{
    struct jsc *jsc = state;
    (void)now;
    jsc_interpreted_begin_round(&jsc->stepper.functions);
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct jsc *jsc = state;
    bool is_innermost = !walk->frames.count;
    enum step result = jsc_step(&jsc->stepper, walk, place);
    if (result == STEP_DECLINED)
        jsc->has_compiled_code |= place->mapping && !place->mapping->image->binary;
    else if (is_innermost)
        jsc->interpreter_samples += walk->frames.items[0].code->tier == TIER_INTERPRETER;
    return result;
}

/* Debian's build has names only for what it exports. */
static enum tier classify_function(const char *name)
{
    static const char *const collector[] = {
        "JSC::Heap::collect",
        "JSC::Heap::stopIfNecessary",
        "JSC::Heap::run",
        "JSC::Heap::sweep",
        "JSC::SlotVisitor::",
        "JSC::MarkedBlock::Handle::sweep",
        "JSC::IncrementalSweeper::",
        NULL,
    };
    static const char *const compiler[] = {
        "JSC::Parser<",
        "JSC::BytecodeGenerator::",
        "JSC::JIT::compile",
        "JSC::DFG::Plan::",
        "JSC::JITPlan::",
        "JSC::B3::",
        NULL,
    };
    if (text_starts_with_any(name, collector))
        return TIER_GC;
    return text_starts_with_any(name, compiler) ? TIER_COMPILER : TIER_RUNTIME;
}

/* Some releases shorten a longer name to its last 15 bytes. */
static enum tier classify_thread(const char *name)
{
    static const char *const collector[] = {"HeapHelper", "ollector Thread", "p Helper Thread",
                                            NULL};
    static const char *const compiler[] = {"JITWorker", "t Helper Thread", NULL};
    if (text_starts_with_any(name, collector))
        return TIER_GC;
    return text_starts_with_any(name, compiler) ? TIER_COMPILER : TIER_UNKNOWN;
}

static const char *unnamed_fix(void *state)
{
    const struct jsc *jsc = state;
    if (jsc->has_names)
        return "None is needed for code that was compiled just before the program's end.";
    if (!jsc->host->plan)
        return "Start the program under jitsight record, or with " JSC_SWITCH "=1.";
    return "Set " JSC_SWITCH "=1, or before WebKit 2.50 JSC_logJITCodeForPerf=1. jitsight does so "
           "only for a command that shows jsc and is not Bun's, with the system's WebKit from 2.50 "
           "on, and if /tmp has room.";
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    const struct jsc *jsc = state;
    if (!jsc->stepper.functions.is_readable)
        outlook_deny(
            outlook, FEATURE_BIT(INTERPRETED),
            "only in WebKitGTK 2.50 can interpreted functions be read",
            "With JSC_useLLInt=0 it compiles each at once. That changes what is measured.");
    outlook_deny(outlook, FEATURE_BIT(INLINING) | FEATURE_BIT(LINES),
                 "JavaScriptCore's jitdump has only names and code", "Nothing adds them.");
    outlook_deny_events(outlook);
    if (!jsc->has_names)
        outlook_deny(outlook, FEATURES_OF_CODE & ~FEATURE_BIT(INTERPRETED),
                     "it has written no jitdump, or its JIT is off", unnamed_fix(state));
    outlook_obstruct(outlook, FEATURE_BIT(INTERPRETED), given->memory_denial);
}

static void close_jsc(void *state)
{
    struct jsc *jsc = state;
    if (jsc->interpreter_samples >= WARM_UP_SAMPLES && !jsc->has_compiled_code)
        jsc->host->note(jsc->host, "JavaScriptCore's JIT is off",
                        "To switch it on, leave out JSC_useJIT=0 and --useJIT=0.");
    jsc_stepper_free(&jsc->stepper);
    free(jsc);
}

const struct runtime jsc_runtime = {
    .name = "jsc",
    .title = "JavaScriptCore",
    .snippet = {.program = "jsc",
                .extension = ".js",
                .example = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                           "print(fib(40));\n"},
    .prepare_launch = jsc_prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll_jsc,
    .step = step,
    .classify_function = classify_function,
    .classify_thread = classify_thread,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = close_jsc,
};

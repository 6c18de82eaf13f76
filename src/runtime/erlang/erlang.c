#include "runtime/erlang/erlang.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/erlang/label.h"
#include "runtime/erlang/modules.h"
#include "runtime/erlang/step.h"

#define THOROUGH_INTERVAL SECOND
#define STRIPPED_FIX \
    "Use a beam.smp that is not stripped, or start it with ERL_FLAGS=\"+JPperf dump\"."

struct erlang {
    struct runtime_host *host;
    struct erlang_modules modules;
    struct erlang_stepper stepper;
    bool has_files;   /* the user's +JPperf names the code, and says when it came */
    bool is_stripped; /* of the symbol that leads to the list of modules */
    bool met_unknown; /* code, since the list was last read to its end */
    uint64_t thorough_at;
};

/* Each is a script or a small program that starts the VM. */
static const char *const launchers[] = {"erl",    "erlc",    "escript", "dialyzer",
                                        "elixir", "elixirc", "iex",     NULL};

/* Up to OTP 28 the VM exports every symbol. Later ones export only the API of NIFs and drivers. */
static bool is_vm(struct binary *binary)
{
    struct symbol symbol;
    return binary_find_export(binary, "etp_otp_release", &symbol) ||
           binary_find_export(binary, "add_driver_entry", &symbol);
}

static size_t read_symbol(struct binary *binary, const char *name, void *bytes, size_t size)
{
    struct symbol symbol;
    return binary_find_symbol(binary, name, &symbol)
               ? binary_read(binary, symbol.address, bytes, MIN(size, symbol.size))
               : 0;
}

static bool has_jit(struct binary *binary)
{
    if (!is_vm(binary))
        return false;
    uint32_t flag = 0;
    if (read_symbol(binary, "etp_beamasm", &flag, sizeof flag))
        return flag;
    /* A stripped OTP 29 does not say, and the JIT is its default. */
    struct symbol symbol;
    return binary_find_symbol(binary, "beamasm_init", &symbol) ||
           !(binary_find_symbol(binary, "process_main", &symbol) ||
             binary_find_export(binary, "etp_otp_release", &symbol));
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    if (!binary || !is_vm(binary))
        return false;
    char release[sizeof host->version] = "";
    if (!read_symbol(binary, "etp_otp_release", release, sizeof release - 1))
        read_symbol(binary, "otp_version", release, sizeof release - 1);
    release[strcspn(release, ".")] = '\0';
    memcpy(host->version, release, sizeof release);
    bool compiles = has_jit(binary);
    if (!compiles)
        host->note(
            host, "no Erlang functions are shown: this VM runs without its JIT",
            "Use Erlang/OTP 25 or later, built with the JIT, and leave out -emu_flavor emu.");

    struct erlang *erlang = allocate_zeroed(1, sizeof *erlang);
    erlang->host = host;
    erlang->modules.read_at = host->process->exec_time;
    erlang_stepper_init(&erlang->stepper);
    struct symbol symbol;
    if (binary_find_symbol(binary, "__jit_debug_descriptor", &symbol))
        erlang->modules.descriptor = symbol.address + mapping->bias;
    else
        erlang->is_stripped = compiles;
    if (binary_find_symbol(binary, "process_main", &symbol))
        erlang->stepper.schedulers.entry =
            (struct symbol){symbol.address + mapping->bias, symbol.size};
    *state = erlang;
    return true;
}

static void see_code(struct erlang *erlang, struct code *code)
{
    map_free(&erlang->stepper.frames);
    if (erlang_kind_of(code) == ERLANG_SCHEDULER)
        erlang_schedulers_study(&erlang->stepper.schedulers, erlang->host->process, code);
}

static bool name_code(void *state, struct code *code)
{
    struct erlang *erlang = state;
    if (!erlang_read_label(code))
        return false;
    erlang->has_files = true;
    see_code(erlang, code);
    return true;
}

static void take_code(void *context, const struct code_event *event)
{
    struct erlang *erlang = context;
    see_code(erlang, event->code);
    erlang->host->code.take(erlang->host->code.context, event);
}

static void poll_erlang(void *state, uint64_t now)
{
    struct erlang *erlang = state;
    if (!erlang->modules.descriptor || erlang->has_files)
        return;
    bool is_thorough = erlang->met_unknown && now - erlang->thorough_at > THOROUGH_INTERVAL;
    if (is_thorough) {
        erlang->met_unknown = false;
        erlang->thorough_at = now;
    }
    erlang_modules_read(&erlang->modules, &erlang->host->process->memory, now, is_thorough,
                        &(struct code_sink){take_code, erlang});
}

static void capture(void *state, const struct still_thread *thread, struct buffer *out)
{
    struct erlang *erlang = state;
    erlang_process_stacks_capture(&erlang->stepper.process_stacks, thread, out);
}

static void begin_walk(void *state, const struct capture *captured, uint64_t time)
{
    struct erlang *erlang = state;
    (void)time;
    erlang->stepper.has_captures = erlang->host->has_captures;
    erlang->stepper.process_stacks.capture = captured ? *captured : (struct capture){0};
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct erlang *erlang = state;
    enum step result = erlang_step(&erlang->stepper, walk, place);
    erlang->met_unknown |=
        result == STEP_FAILED || (!place->code && place->mapping && !place->mapping->image->binary);
    return result;
}

static enum tier classify_function(const char *name)
{
    static const char *const collector[] = {
        "erts_garbage_collect",
        "erts_gc_after_bif_call",
        "garbage_collect",
        "minor_collection",
        "major_collection",
        "do_minor",
        "sweep_",
        "full_sweep_heaps",
        NULL,
    };
    static const char *const compiler[] = {
        "erts_prepare_loading",  "beam_load_",      "beamasm_", "BeamModuleAssembler::",
        "BeamGlobalAssembler::", "BeamAssembler::", "asmjit::", NULL,
    };
    if (text_starts_with_any(name, collector))
        return TIER_GC;
    return text_starts_with_any(name, compiler) ? TIER_COMPILER : TIER_RUNTIME;
}

static const char *unnamed_fix(void *state)
{
    const struct erlang *erlang = state;
    if (erlang->modules.known.count || erlang->has_files)
        return "None is needed for a module that was loaded just before the VM ended.";
    if (erlang->is_stripped)
        return STRIPPED_FIX;
    return "Use Erlang/OTP 25 or later and let jitsight read its memory, or start it with "
           "ERL_FLAGS=\"+JPperf true\".";
}

static void foresee_names(struct erlang *erlang, const struct circumstances *given,
                          struct outlook *outlook)
{
    if (erlang->has_files && given->has_jitdump)
        return;
    if (erlang->has_files) {
        outlook_obstruct(outlook, FEATURE_BIT(LINES), given->memory_denial);
        outlook_limit(outlook, FEATURE_BIT(LINES),
                      "its perf map, which has no lines, names the modules that are loaded later",
                      "Start the VM without +JPperf.");
        return;
    }
    outlook_obstruct(outlook, FEATURES_OF_CODE, given->memory_denial);
    poll_erlang(erlang, clock_now());
    if (erlang->is_stripped)
        outlook_deny(outlook, FEATURES_OF_CODE, "no symbol leads to the VM's list of modules",
                     STRIPPED_FIX);
    else if (!erlang->modules.known.count)
        outlook_deny(
            outlook, FEATURES_OF_CODE, "the VM lists no compiled modules",
            "Use Erlang/OTP 25 or later, built with the JIT, and leave out -emu_flavor emu.");
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    outlook_waive(outlook, FEATURE_BIT(INTERPRETED) | FEATURE_BIT(TIERS),
                  "Erlang's JIT compiles each module once, as it is loaded");
    outlook_deny(outlook, FEATURE_BIT(INLINING), "Erlang's compiler does not say what it inlined",
                 "Compile without the `inline` options.");
    outlook_deny_events(outlook);
    foresee_names(state, given, outlook);
    if (given->hold_denial)
        outlook_limit(outlook, FEATURE_BIT(NAMES),
                      "its threads cannot be held, so samples in C lack their Erlang callers",
                      given->hold_denial->fix ? given->hold_denial->fix : OUTLOOK_LAUNCH_FIX);
}

static void close_erlang(void *state)
{
    struct erlang *erlang = state;
    erlang_stepper_free(&erlang->stepper);
    erlang_modules_free(&erlang->modules);
    free(erlang);
}

const struct runtime erlang_runtime = {
    .name = "erlang",
    .title = "Erlang",
    .snippet = {.program = "escript",
                .extension = ".escript",
                .example = "#!/usr/bin/env escript\n"
                           "-module(snippet).\n"
                           "-mode(compile).\n"
                           "fib(N) when N < 2 -> N;\n"
                           "fib(N) -> fib(N - 1) + fib(N - 2).\n"
                           "main(_) -> io:format(\"~p~n\", [fib(40)]).\n"},
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll_erlang,
    .launchers = launchers,
    .can_capture = has_jit,
    .capture = capture,
    .begin_walk = begin_walk,
    .step = step,
    .classify_function = classify_function,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = close_erlang,
};

#include "runtime/luajit/luajit.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtime/luajit/step.h"
#include "runtime/version_text.h"

/* With its JIT on, LuaJIT makes a trace long before it has been sampled so often. */
#define WARM_UP_SAMPLES 100

struct luajit {
    struct runtime_host *host;
    const struct image *image;
    struct lua_stepper stepper;
    uint64_t interpreter_samples;
};

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol symbol;
    if (!binary || binary_info(binary)->word_size != sizeof(uint64_t) ||
        !binary_find_export(binary, "luaJIT_setmode", &symbol))
        return false;
    version_text_find(binary, ".rodata", "LuaJIT ", host->version, sizeof host->version);
    struct luajit *luajit = allocate_zeroed(1, sizeof *luajit);
    luajit->host = host;
    luajit->image = mapping->image;
    lua_stepper_init(&luajit->stepper);
    *state = luajit;
    return true;
}

static void note_lack_of_traces(struct luajit *luajit)
{
    struct runtime_host *host = luajit->host;
    if (luajit->stepper.states.all.count)
        host->note(host,
                   "LuaJIT has compiled no trace: its JIT is off, or finds nothing to compile",
                   "Leave out -joff and jit.off(). With -jv, LuaJIT says why it gives up.");
    else
        host->note(host, "no Lua functions are shown: LuaJIT's state could not be read",
                   "Use LuaJIT 2.1 with 64-bit references, which is its default, and let jitsight "
                   "read its memory.");
}

static void poll_luajit(void *state, uint64_t now)
{
    struct luajit *luajit = state;
    struct runtime_host *host = luajit->host;
    luajit->stepper.functions.round++;
    lua_states_poll(&luajit->stepper.states, host->process, now, &host->code);
}

static void look_for_state(struct luajit *luajit, const struct walk *walk)
{
    if (!luajit->host->is_replay && registers_has(&walk->registers, X86_R14) &&
        lua_states_discover(&luajit->stepper.states, walk->process, walk->registers.value[X86_R14]))
        poll_luajit(luajit, clock_now());
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct luajit *luajit = state;
    if (lua_is_trace(place->code)) {
        look_for_state(luajit, walk);
        return lua_step_trace(&luajit->stepper, walk, place);
    }
    if (!place->mapping)
        return STEP_DECLINED;
    if (!place->mapping->image->binary) {
        look_for_state(luajit, walk);
        return lua_step_unknown(&luajit->stepper, walk, place);
    }
    if (place->mapping->image != luajit->image ||
        !lua_is_in_interpreter(&luajit->stepper, walk, place))
        return STEP_DECLINED;
    look_for_state(luajit, walk);
    luajit->interpreter_samples += walk->interrupted;
    return lua_step_interpreter(&luajit->stepper, walk, place);
}

/* Debian's build is stripped of these names; they come with its debug file. */
static enum tier classify_function(const char *name)
{
    static const char *const collector[] = {"lj_gc_", "gc_", "propagatemark", "lua_gc", NULL};
    static const char *const compiler[] = {
        "lj_trace_ins", "trace_state", "lj_record_", "lj_opt_",  "lj_asm_",
        "lj_ir_",       "lj_parse",    "lj_lex_",    "lua_load", NULL,
    };
    if (text_starts_with_any(name, collector))
        return TIER_GC;
    return text_starts_with_any(name, compiler) ? TIER_COMPILER : TIER_RUNTIME;
}

static const char *unnamed_fix(void *state)
{
    (void)state;
    return "LuaJIT's traces have no name for a moment around a flush and before the program's end. "
           "If it flushes often, raise -Omaxtrace and -Omaxmcode.";
}

/* Only a sample leads to a state, so a build with 32-bit references shows only in a recording. */
static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    const struct luajit *luajit = state;
    outlook_deny(outlook, FEATURE_BIT(INLINING),
                 "a trace has the name of the function in which it starts",
                 "With -joff each function has its own time. That changes what is measured.");
    outlook_deny_events(outlook);
    if (text_starts_with(luajit->host->version, "2.0"))
        outlook_deny(outlook, FEATURES_OF_CODE, "LuaJIT 2.0 cannot be read", "Use LuaJIT 2.1.");
    outlook_obstruct(outlook, FEATURES_OF_CODE, given->memory_denial);
    outlook_limit(outlook, FEATURE_BIT(LINES), "all of a trace has the line of its start",
                  "With -joff each line has its own time. That changes what is measured.");
}

static void close_luajit(void *state)
{
    struct luajit *luajit = state;
    if (luajit->interpreter_samples >= WARM_UP_SAMPLES && !luajit->stepper.states.table_offset)
        note_lack_of_traces(luajit);
    lua_stepper_free(&luajit->stepper);
    free(luajit);
}

const struct runtime luajit_runtime = {
    .name = "luajit",
    .title = "LuaJIT",
    .snippet = {.program = "luajit",
                .extension = ".lua",
                .example =
                    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
                    "print(fib(40))\n"},
    .recognise = recognise,
    .poll = poll_luajit,
    .step = step,
    .classify_function = classify_function,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = close_luajit,
};

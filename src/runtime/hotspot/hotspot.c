#include "runtime/hotspot/hotspot.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/hotspot/agent_launch.h"
#include "runtime/hotspot/attach_wishes.h"
#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/census.h"
#include "runtime/hotspot/classify.h"
#include "runtime/hotspot/compiled.h"
#include "runtime/hotspot/flag_table.h"
#include "runtime/hotspot/flags.h"
#include "runtime/hotspot/interpreter.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/stub_names.h"
#include "runtime/hotspot/stubs.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/turnover.h"
#include "runtime/hotspot/vm_watch.h"

/* javac's stacks reach 48 KiB, and those of frameworks more. */
#define STACK_SIZE (63 * KIB)

/* The JVM fills its tables in before it makes any code; they may be unreadable for good after this.
 */
#define START_TRIES 20

/* One that we attached to, or that such a process ran, may be starting too. */
#define START_TIME (5 * SECOND)

enum readiness {
    JVM_STARTING,
    JVM_READY,
    JVM_UNREADABLE,
};

struct hotspot {
    struct jvm jvm;
    enum readiness readiness;
    unsigned tries;
    struct threads *threads; /* NULL until it is ready */
    struct census *census;   /* NULL in a forked child, whose code has been counted */
    struct vm_watch *watch;  /* NULL there too, and until it is ready */
};

static uint32_t stack_size(const char *program)
{
    static const char *const launchers[] = {"java",    "javac",   "scala",  "scalac",
                                            "kotlin",  "kotlinc", "mvn",    "gradle",
                                            "gradlew", "sbt",     "jshell", "clojure"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        if (strcmp(program, launchers[i]) == 0)
            return STACK_SIZE;
    }
    return 0;
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct symbol symbol;
    struct binary *binary = mapping->image->binary;
    /* One that has hidden its tables, or is no HotSpot, is still a JVM that we owe a statement on.
     */
    if (!binary_find_export(binary, "gHotSpotVMStructs", &symbol) &&
        !(binary_find_export(binary, "JNI_CreateJavaVM", &symbol) &&
          binary_find_export(binary, "JVM_GC", &symbol)))
        return false;
    struct hotspot *hotspot = *state = allocate_zeroed(1, sizeof *hotspot);
    hotspot->jvm = (struct jvm){
        .host = host,
        .library = *mapping,
        .methods = methods_new(),
        .code_cache = code_cache_new(),
        .interpreter = interpreter_new(),
        .stub_names = stub_names_new(),
    };
    remote_init(&hotspot->jvm.remote, &host->process->memory);
    host->needs_polls_at_work = true;
    if (!host->process->code.count)
        hotspot->census = census_new();
    return true;
}

static bool has_generated_code(const struct process *process)
{
    range_map_each (range, &process->mappings) {
        const struct image *image = ((const struct mapping *)range->value)->image;
        if (!image->binary && image->path[0] != '[')
            return true;
    }
    return false;
}

static struct error *read_layout(struct jvm *jvm)
{
    if (binary_info(jvm->library.image->binary)->word_size != WORD)
        return error_new("it is a 32-bit JVM");
    TRY(vm_tables_read(&jvm->tables, &jvm->remote, &jvm->library));
    if (jvm->host->process->memory.denied)
        return error_new("we may not read its memory");
    TRY(layout_resolve(&jvm->layout, &jvm->tables, &jvm->remote));
    code_cache_begin_round(jvm);
    return jvm->code_cache->heap_count ? NULL : error_new("its code cache was not found");
}

static void give_up(struct hotspot *hotspot, const struct error *error)
{
    struct runtime_host *host = hotspot->jvm.host;
    AUTO_FREE char *cause = text_format("the JVM in %s cannot be read, as %s; it has native "
                                        "frames, and the names of its perf map if it has one",
                                        hotspot->jvm.library.image->path, error->cause);
    host->note(
        host, cause,
        "Use a 64-bit HotSpot from JDK 8 to 25, or start this one with -XX:+PreserveFramePointer "
        "and run `jcmd PID Compiler.perfmap` while it is recorded.");
    hotspot->readiness = JVM_UNREADABLE;
}

static void read_version(struct jvm *jvm)
{
    struct runtime_host *host = jvm->host;
    char release[2 * sizeof host->version];
    remote_text(&jvm->remote, jvm_read(jvm, 0, jvm->layout.release), release, sizeof release);
    /* JDK 8 calls its VM 25.UPDATE. */
    const char *update = jvm->layout.version == 8 ? text_after(release, "25.") : NULL;
    const char *number = update ? update : release;
    snprintf(host->version, sizeof host->version, "%s%.*s", update ? "8u" : "",
             (int)strspn(number, "0123456789."), number);
}

static void start(struct hotspot *hotspot)
{
    struct jvm *jvm = &hotspot->jvm;
    struct runtime_host *host = jvm->host;

    /* A JVM that has ended already is not one that we cannot read. */
    if (!has_generated_code(host->process) || (jvm_has_ended(jvm) && !host->process->memory.denied))
        return;
    bool is_young = clock_now() - host->process->exec_time < START_TIME;
    struct error *error = read_layout(jvm);
    if (!error) {
        read_version(jvm);
        perf_data_find(&jvm->counters, &jvm->tables, &jvm->remote);
        jvm->has_dense_scopes = flags_want_dense_scopes(jvm);
        jvm->has_jvmci = flag_table_is_on(jvm, "UseJVMCICompiler");
        jvm->turnover.is_shenandoah = flag_table_is_on(jvm, "UseShenandoahGC");
        hotspot->threads = threads_new(jvm);
        hotspot->watch = hotspot->census ? vm_watch_new(jvm) : NULL;
        hotspot->readiness = JVM_READY;
    } else if (++hotspot->tries == START_TRIES || (!host->plan && !is_young)) {
        give_up(hotspot, error);
    }
    error_free(error);
}

static void poll(void *state, uint64_t now)
{
    struct hotspot *hotspot = state;
    struct jvm *jvm = &hotspot->jvm;
    remote_begin_round(&jvm->remote);
    if (hotspot->readiness == JVM_STARTING)
        start(hotspot);
    if (hotspot->readiness != JVM_READY)
        return;
    code_cache_begin_round(jvm);
    if (methods_begin_round(jvm->methods))
        code_cache_renew_functions(jvm);
    turnover_poll(jvm);
    stub_names_poll(jvm);
    threads_poll(hotspot->threads);
    if (hotspot->watch)
        vm_watch_poll(hotspot->watch, hotspot->threads);
    jvm->host->has_more_code = hotspot->census && census_poll(hotspot->census, jvm, now);
}

/* A perf map that the JVM wrote tells again of code that we count ourselves. */
static bool name_code(void *state, struct code *code)
{
    if (((const struct hotspot *)state)->readiness == JVM_READY)
        code->flags &= ~CODE_COUNTED;
    return false;
}

static enum step step(void *state, struct walk *walk, const struct place *place)
{
    struct hotspot *hotspot = state;
    struct jvm *jvm = &hotspot->jvm;
    if (jvm->host->is_replay || (place->mapping && place->mapping->image->binary))
        return STEP_DECLINED;
    /* The round may have begun before the news of the code cache's mapping. */
    if (hotspot->readiness == JVM_STARTING && !hotspot->tries)
        poll(state, clock_now());
    if (hotspot->readiness != JVM_READY || !code_cache_heap(jvm->code_cache, place->address))
        return STEP_DECLINED;
    turnover_reach(jvm, walk->time);
    struct blob *blob = code_cache_find(jvm, place->address, walk->time);
    if (!blob)
        return turnover_end_walk(walk, place->address);
    if (blob->header.method)
        return compiled_step(jvm, walk, blob, place->address);
    if (blob->kind == BLOB_INTERPRETER)
        return interpreter_step(jvm, walk, blob, place->address);
    return stub_step(jvm, walk, blob, place->address);
}

static size_t describe(void *state, const struct code *code, uint32_t offset,
                       struct source_scope scopes[SOURCE_SCOPE_LIMIT], struct code_span *span)
{
    struct hotspot *hotspot = state;
    struct blob *blob =
        code->flags & CODE_BYTECODE ? NULL : code_cache_owner(hotspot->jvm.code_cache, code);
    if (!blob || blob->kind != BLOB_COMPILED)
        return 0;
    struct scope_site site = blob_scope_at(&hotspot->jvm, blob, offset);
    *span = site.span;
    if (!site.scope) {
        bool is_prologue = offset < blob->header.frame_complete && !blob->header.is_osr;
        scopes[0] = (struct source_scope){blob->function, is_prologue ? blob->function->line : 0};
        return 1;
    }
    for (const struct inlined_scope *scope = site.scope; scope; scope = scope->caller)
        scopes[scope->depth - 1] = (struct source_scope){scope->function, scope->line};
    if (!site.has_line)
        scopes[site.scope->depth - 1].line = 0;
    return site.scope->depth;
}

static bool identify_thread(void *state, const struct thread_query *query,
                            struct thread_identity *identity)
{
    struct hotspot *hotspot = state;
    return hotspot->threads && threads_identify(hotspot->threads, query, identity);
}

/* After an attach these may come before any poll, and both need the JVM's flags. */
static struct error *begin_tracing(void *state)
{
    struct hotspot *hotspot = state;
    if (hotspot->readiness == JVM_STARTING && hotspot->jvm.host->tracing->request.kinds)
        start(hotspot);
    return agent_inject(&hotspot->jvm);
}

static bool grant(void *state, enum wish wish)
{
    struct hotspot *hotspot = state;
    if (hotspot->readiness == JVM_STARTING)
        start(hotspot);
    return attach_grant(&hotspot->jvm, wish);
}

static const char *unnamed_fix(void *state)
{
    const struct hotspot *hotspot = state;
    if (hotspot->jvm.host->is_replay)
        return "Record with jitsight, or give java -XX:+UnlockDiagnosticVMOptions "
               "-XX:+DumpPerfMapAtExit.";
    if (hotspot->readiness == JVM_UNREADABLE)
        return "Run `jcmd PID Compiler.perfmap` while the JVM is recorded.";
    return "None is needed for the first and the last moments of a JVM.";
}

static void foresee_unread(const struct circumstances *given, const struct error *obstacle,
                           struct outlook *outlook)
{
    uint32_t mapped = given->has_perf_map ? FEATURE_BIT(NAMES) | FEATURE_BIT(MACHINE_CODE) : 0;
    outlook_obstruct(outlook, FEATURES_ALL & ~mapped, obstacle);
    outlook_limit(outlook, mapped, "only the code in its perf map is known", obstacle->fix);
}

static void foresee(void *state, const struct circumstances *given, struct outlook *outlook)
{
    struct jvm *jvm = &((struct hotspot *)state)->jvm;
    if (given->memory_denial) {
        foresee_unread(given, given->memory_denial, outlook);
        return;
    }
    remote_begin_round(&jvm->remote);
    struct error *error = read_layout(jvm);
    if (error) {
        error =
            error_with_fix(error_with_context(error, "this JVM cannot be read"),
                           "Use a 64-bit HotSpot from JDK 8 to 25, and let it finish starting.");
        foresee_unread(given, error, outlook);
        error_free(error);
        return;
    }
    read_version(jvm);
    if (!flag_table_is_on(jvm, "DebugNonSafepoints"))
        outlook_limit(outlook, FEATURE_BIT(INLINING) | FEATURE_BIT(LINES),
                      "compiled code has records only at its calls and safepoints",
                      "Start it under `jitsight record`, or with -XX:+UnlockDiagnosticVMOptions "
                      "-XX:+DebugNonSafepoints.");
    perf_data_find(&jvm->counters, &jvm->tables, &jvm->remote);
    if (!jvm->counters.address)
        outlook_deny(outlook, FEATURE_BIT(EVENTS), "the JVM keeps no counters",
                     "Start it without -XX:-UsePerfData.");
}

static void close_jvm(void *state)
{
    struct hotspot *hotspot = state;
    struct jvm *jvm = &hotspot->jvm;
    if (hotspot->readiness == JVM_READY)
        agent_check_launch(jvm);
    if (hotspot->watch)
        vm_watch_close(hotspot->watch);
    if (hotspot->census)
        census_free(hotspot->census);
    if (hotspot->threads)
        threads_free(hotspot->threads);
    stub_names_free(jvm->stub_names);
    interpreter_free(jvm->interpreter);
    code_cache_free(jvm->code_cache);
    methods_free(jvm->methods);
    perf_data_free(&jvm->counters);
    vm_tables_free(&jvm->tables);
    remote_free(&jvm->remote);
    free(hotspot);
}

const struct runtime hotspot_runtime = {
    .name = "hotspot",
    .title = "HotSpot",
    .snippet = {.program = "java",
                .extension = ".java",
                .example =
                    "class Snippet {\n"
                    "    static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                    "    public static void main(String[] args) { System.out.println(fib(44)); }\n"
                    "}\n"},

    .offer = {.launched = AGENT_KINDS, .injected = AGENT_INJECTED_KINDS},
    .prepare_launch = agent_prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
    .name_code = name_code,
    .poll = poll,
    .step = step,
    .describe = describe,
    .classify_function = hotspot_classify_function,
    .classify_thread = hotspot_classify_thread,
    .identify_thread = identify_thread,
    .begin_tracing = begin_tracing,
    .grant = grant,
    .unnamed_fix = unnamed_fix,
    .foresee = foresee,
    .close = close_jvm,
};

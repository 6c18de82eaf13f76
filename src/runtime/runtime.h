/*
 * The one interface to a VM. Each has a folder here and a row in table.c, and nothing outside that
 * folder knows its name. Every hook but `recognise` may be NULL.
 */
#pragma once

#include "runtime/activity.h"
#include "runtime/launch_plan.h"
#include "runtime/outlook.h"
#include "target/capture.h"
#include "unwind/walk.h"

/* What the recorder offers a runtime, for one process. It outlives the runtime's state. */
struct runtime_host {
    struct process *process;
    const struct launch_plan *plan; /* NULL if we attached */
    struct code_sink code;          /* for code that the runtime finds by itself */
    /* Says something about the whole run in the report's `quality`, once. */
    void (*note)(struct runtime_host *host, const char *cause, const char *fix);
    const struct trace_options *tracing;
    /* Texts are copied. Times may lie in the past. While sampling is paused, `tell` is ignored. */
    void (*tell)(struct runtime_host *host, const struct runtime_activity *activity);
    void (*cover)(struct runtime_host *host, enum activity_kind kind, uint32_t flags,
                  const char *method);
    void (*count)(struct runtime_host *host, const struct counter_record *counter);
    const char *channel_names; /* what an injected agent needs as CHANNEL_VARIABLE; or NULL */
    /* The samples come from a file. Nothing is polled, and no hook may touch the pid. */
    bool is_replay;
    bool has_captures; /* the sampler holds threads still, and calls `capture` */
    /* These are set by `recognise`, or by a later hook. */
    char version[32];
    bool needs_polls;         /* in every round, whether or not the process was sampled */
    bool needs_polls_at_work; /* likewise, unless it has long been all but idle */
    bool has_more_code;       /* the last `poll` stopped short of all the code that there is */
    bool caused_perf_map;     /* the map exists only because we asked for it, so we delete it */
    bool caused_jitdump;      /* likewise */
};

/* One source function of a physical frame. */
struct source_scope {
    const struct source_function *function;
    uint32_t line;
};

#define SOURCE_SCOPE_LIMIT 128

struct thread_query {
    pid_t tid;              /* in the process's own pid namespace */
    uint64_t time;          /* the answer must be no older */
    uint64_t stack_pointer; /* of a sample, or 0 */
};

struct thread_identity {
    const char *name; /* valid until the runtime is next called */
    enum tier role;   /* as from `classify_thread`, which it overrules */
};

/* How the viewer's run box runs a few lines of source: as `program OPTIONS FILE`. */
struct snippet_recipe {
    const char *program; /* NULL if there is no such way */
    const char *extension;
    const char *example;
    const char *const *options; /* up to a NULL; or NULL */
};

struct runtime {

    const char *name; /* in lower case: "node" */

    const char *title; /* for people: "Node" */
    struct trace_offer offer;
    struct snippet_recipe snippet;

    /* Called for every launch, since the VM may start below a wrapper. */
    void (*prepare_launch)(struct launch_plan *plan);

    /* How much stack a sample should copy if `program`, a file's base name, is this VM; else 0. */
    uint32_t (*stack_size)(const char *program);

    /*
     * Called for each binary that a process maps, until it says yes. A process may have several
     * runtimes. A forked child is recognised anew, from its parent's mappings.
     */
    bool (*recognise)(struct runtime_host *host, const struct mapping *mapping, void **state);

    /* Reads `code->label` into the function, tier and flags. False if the label is not this VM's.
     */
    bool (*name_code)(void *state, struct code *code);

    /* Called before each batch of the process's samples, when it starts a thread, and at its end.
     */
    void (*poll)(void *state, uint64_t now);

    /*
     * These three are for a VM whose frames are not on the thread's stack: see target/capture.h.
     * The first says whether a program or a library is such a VM, which then gets a sampler that
     * holds threads still. The second runs while one is held, in another thread than all other
     * hooks, until `close`. The third comes before each walk, with what the second wrote, or NULL.
     */
    bool (*can_capture)(struct binary *binary);
    void (*capture)(void *state, const struct still_thread *thread, struct buffer *out);
    void (*begin_walk)(void *state, const struct capture *capture, uint64_t time);

    /*
     * Whether the process is this VM, and would take a partial write to the descriptor for a whole
     * one. Asked of any process, recognised or not, from another thread.
     */
    bool (*drops_unwritten)(pid_t pid, int descriptor);

    /* Programs that start such a VM without being it, by their base names up to a NULL; or NULL. */
    const char *const *launchers;

    /* Offered every frame of every walk, before the common rules. */
    enum step (*step)(void *state, struct walk *walk, const struct place *place);

    /*
     * For code of which the VM knows more than its line table: the physical function, then each
     * that is inlined in the one before. Returns how many, or 0 to decline. `span` gets the offsets
     * of which the same is true.
     */
    size_t (*describe)(void *state, const struct code *code, uint32_t offset,
                       struct source_scope scopes[SOURCE_SCOPE_LIMIT], struct code_span *span);

    /*
     * TIER_GC, TIER_COMPILER, TIER_RUNTIME or TIER_NATIVE for a function of the binary that was
     * recognised, by its demangled name. Called from another thread.
     */
    enum tier (*classify_function)(const char *name);

    /* TIER_GC or TIER_COMPILER for a thread that does nothing else; otherwise TIER_UNKNOWN. */
    enum tier (*classify_thread)(const char *name);

    /*
     * A thread's whole name, where the kernel has 15 bytes or none. Asked when a thread starts or
     * is renamed, and now and then while it is sampled. False if in doubt.
     */
    bool (*identify_thread)(void *state, const struct thread_query *query,
                            struct thread_identity *identity);

    /*
     * After an attach, before sampling starts: switches on what `host->tracing` asks for, which is
     * within the offer. An error ends the attach.
     */
    struct error *(*begin_tracing)(void *state);

    /*
     * For a wish that no agent in the process listens for. False if the VM has no way. It may wait
     * a few seconds for WISH_COLLECT, which comes while nothing is sampled.
     */
    bool (*grant)(void *state, enum wish wish);

    /* What would give names to this VM's unnamed code: a sentence. */
    const char *(*unnamed_fix)(void *state);

    /*
     * For `doctor`: says what an attach would lack. It only reads. Before it come `recognise`, and
     * `name_code` for the process's JIT files; after it, only `close`.
     */
    void (*foresee)(void *state, const struct circumstances *given, struct outlook *outlook);

    void (*close)(void *state);
};

/* Ends with NULL. */
extern const struct runtime *const runtimes[];

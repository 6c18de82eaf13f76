/*
 * The records of a recording; docs/format.md gives their bytes.
 *
 * Ids count from 1, and 0 means none. A record refers only to ids that came before it. Times are
 * CLOCK_MONOTONIC nanoseconds. Text is never NULL when read, and NULL is written as "".
 * Record types and fields are only ever added, at the end.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "activity_kind.h"
#include "trace/tier.h"

enum record_type {
    RECORD_RUN = 1,
    RECORD_END = 2,
    RECORD_SEGMENT = 3,
    RECORD_EVENT = 4,
    RECORD_PROCESS = 5,
    RECORD_PROCESS_END = 6,
    RECORD_RUNTIME = 7,
    RECORD_THREAD = 8,
    RECORD_THREAD_END = 9,
    RECORD_PROBLEM = 10,
    RECORD_MODULE = 11,
    RECORD_FUNCTION = 12,
    RECORD_CODE = 13,
    RECORD_CODE_BYTES = 14,
    RECORD_CODE_MOVE = 15,
    RECORD_CODE_END = 16,
    RECORD_LOCATION = 17,
    RECORD_CORRECTION = 18,
    RECORD_STACK = 19,
    RECORD_SAMPLE = 20,
    RECORD_LOST = 21,
    RECORD_CPU_TIME = 22,
    RECORD_MARKER = 23,
    RECORD_COUNTER = 24,
    RECORD_OVERHEAD = 25,
    RECORD_ACTIVITY = 26,
    RECORD_COVERAGE = 27,
    RECORD_CODE_LINE = 28,
    RECORD_CODE_TARGET = 29,
    RECORD_SOURCE = 30,
    RECORD_MAPPING = 31,
    RECORD_CODE_LABEL = 32,
    RECORD_TAIL_CALL = 33,
};

struct byte_span {
    const uint8_t *bytes;
    size_t size;
};

struct id_list {
    const uint32_t *items;
    size_t count;
};

enum run_flag {
    RUN_ATTACHED = 1,
    RUN_FROM_INSIDE = 2, /* the program started the recorder, which then attached */
    RUN_IMPORTED = 4,    /* from another tool's file, whose format is given as the sampler */
    RUN_TIMELESS = 8,    /* its samples have no times */
};

struct run_record {
    uint64_t time;      /* when sampling starts; a later RUN record replaces an earlier one */
    uint64_t wall_time; /* the same instant, in nanoseconds since 1970 */
    const char *command;
    const char *sampler;
    const char *tool_version;
    const char *system; /* "Linux 6.1.0 x86_64" */
    uint64_t cpus;
    uint64_t stack_size;
    uint64_t flags;
};

/* The last record. A file without one was cut off, or is still being written. */
struct end_record {
    uint64_t time;
};

/*
 * Forgets all modules, functions, code, locations and stacks, so that their ids start again and the
 * recorder's tables stay bounded. Events, processes, threads and problems keep their ids; those
 * that the new segment uses are stated again, so that it can be read without the segments before
 * it.
 */
struct segment_record {
    uint64_t time;
};

enum event_flag {
    EVENT_SEES_KERNEL = 1,
    EVENT_IS_AMOUNT = 2, /* imported: a count of its samples is an amount in its unit, at no time */
};

struct event_record {
    uint64_t id;
    const char *name;
    const char *unit; /* of periods: "nanoseconds" or "events" */
    uint64_t period;  /* of a sample that gives none */
    uint64_t flags;
};

/* One program in one process: an exec starts a new id. A known id is described anew. */
struct process_record {
    uint64_t id;
    uint64_t time;
    uint64_t pid;
    uint64_t parent; /* a process id of this recording */
    const char *name;
    const char *command;
};

/* The end of a process, a thread or a piece of code. */
struct life_end_record {
    uint64_t id;
    uint64_t time;
};

struct runtime_record {
    uint64_t process;
    const char *name; /* "node" */
    const char *version;
};

/* A known id is described anew: the last name counts. */
struct thread_record {
    uint64_t id;
    uint64_t time;
    uint64_t process;
    uint64_t tid;
    const char *name;
    uint64_t role; /* TIER_GC or TIER_COMPILER for a thread that does nothing else; otherwise 0 */
};

enum problem_kind {
    PROBLEM_NOTE = 0,       /* about the whole run; always shown. A known id is described anew. */
    PROBLEM_LOST = 1,       /* counted by LOST records */
    PROBLEM_THROTTLED = 2,  /* the same, but an estimate of samples that were never taken */
    PROBLEM_UNNAMED = 3,    /* counted by samples with such a location in their stack */
    PROBLEM_NO_SYMBOLS = 4, /* the same, but the frames have `libfoo.so+0xSTART` as their name */
    PROBLEM_TRUNCATED = 5,  /* counted by the samples that name it */
    PROBLEM_ESTIMATED = 6,  /* named by a sample or a location that is likely right, but unproven */
};

/* What is unknown or doubtful, why, and what would fix it. */
struct problem_record {
    uint64_t id;
    uint64_t kind;
    const char *cause; /* lower case, no full stop */
    const char *fix;   /* a sentence */
};

/* A binary, an assembly, a runtime's scripts or the kernel. */
struct module_record {
    uint64_t id;
    const char *path;
    struct byte_span build_id;
};

enum function_flag {
    FUNCTION_MANAGED = 1,   /* written in the runtime's language */
    FUNCTION_UNKNOWN = 2,   /* has no name: `name` starts with "[unknown" */
    FUNCTION_GENERATED = 4, /* its name says little (anonymous, compiler-made): show its position */
};

struct function_record {
    uint64_t id;
    uint64_t module;
    const char *name;      /* without parameters */
    const char *signature; /* "(int, char const*) const" */
    const char *file;
    uint64_t line;
    uint64_t column;
    uint64_t flags;
};

enum code_record_flag {
    CODE_RECORD_COUNTED = 1, /* a compilation that the `jit` section counts; set once for each */
    CODE_RECORD_BYTECODE = 2,
    CODE_RECORD_OSR = 4,   /* entered from a running loop */
    CODE_RECORD_PIECE = 8, /* a further piece of a compilation: only its bytes are counted */
    /* What kind of symbol names native code, if one does. */
    CODE_RECORD_EXTERN = 16,
    CODE_RECORD_STATIC = 32,
    CODE_RECORD_LABEL = 64,
};

/* One compilation, or one native function. Native code has no process, and its file's addresses. */
struct code_record {
    uint64_t id;
    uint64_t time;
    uint64_t process;
    uint64_t function;
    uint64_t address;
    uint64_t size;
    uint64_t tier;
    const char *compiler; /* the runtime's own word: "TurboFan" */
    uint64_t flags;
};

/* All of the code, or an excerpt. There may be several, and they may overlap. */
struct code_bytes_record {
    uint64_t code;
    uint64_t machine; /* ELF's e_machine */
    struct byte_span bytes;
    uint64_t offset;
    uint64_t sampled; /* an offset into the code at which an instruction starts */
};

struct code_move_record {
    uint64_t code;
    uint64_t time;
    uint64_t address;
};

/* One source function at one line. */
struct scope {
    uint32_t function;
    uint32_t line;    /* 0 if unknown */
    const char *file; /* only if the line is not in the function's own file */
};

struct scope_list {
    const struct scope *items;
    size_t count;
};

/*
 * One physical frame at one instruction; for a caller, the last byte of its call. Locations may be
 * defined in any order of ids.
 */
struct location_record {
    uint64_t id;
    uint64_t code;
    uint64_t address; /* an offset into the code, if there is one */
    uint64_t tier;
    uint64_t problem;
    struct scope_list
        scopes; /* the physical function, then each that is inlined in the one before */
    /* If known: how many bytes before the address, and from it on, have the same scopes. */
    uint64_t same_before;
    uint64_t same_after;
};

/*
 * A JIT announced code after it had been sampled. Samples taken at `time` or later that were
 * written before this record, and that pass through `location`, were at `replacement`.
 * Corrections apply in the order of the file, so a replacement may be replaced in turn.
 */
struct correction_record {
    uint64_t location;
    uint64_t time;
    uint64_t replacement;
};

/* Stack `id` is `parent` and the first location; `id + 1` is that and the second; and so on. */
struct stack_record {
    uint64_t id;
    uint64_t parent;
    struct id_list locations;
};

enum sample_flag {
    SAMPLE_TRUNCATED = 1, /* the walk did not reach the root; `problem` says why */
};

enum thread_state {
    THREAD_RUNNING = 0,
    THREAD_RUNNABLE = 1, /* waits for a processor */
    THREAD_BLOCKED = 2,
};

struct sample_record {
    uint64_t time;
    uint64_t thread;
    uint64_t stack;
    uint64_t event;
    uint64_t flags;
    uint64_t problem;
    uint64_t period;  /* 0 for the event's own */
    uint64_t repeats; /* how many more like it follow, a period apart: a thread that did not run */
    uint64_t state;
    const char *call; /* the system call that a blocked thread is in, if known */
    const char *tags; /* "KEY=VALUE" for each, sorted by key, with newlines between */
};

struct lost_record {
    uint64_t time;
    uint64_t problem;
    uint64_t samples;
};

/* What all the processes have used since sampling started. The last one counts. */
struct cpu_time_record {
    uint64_t time;
    uint64_t user_ns;
    uint64_t kernel_ns;
    uint64_t paused_ns; /* how long sampling was paused since, in which nothing is counted */
};

/* Something that happened at an instant, or took some time. */
struct marker_record {
    uint64_t time;
    uint64_t thread;
    const char *name;
    const char *category;
    const char *text;
    uint64_t duration; /* 0 for an instant */
    uint64_t stack;    /* or 0 */
    uint64_t flags;    /* of enum sample_flag */
    const char *tags;
};

/* A quantity of one process has this value from now on. */
struct counter_record {
    uint64_t time;
    uint64_t process;
    const char *name;
    const char *unit;
    uint64_t value; /* signed, in two's complement */
};

/* One measure of what profiling cost, so far in this file. The last of each name counts. */
struct overhead_record {
    const char *name;
    const char *unit;
    uint64_t count;
    uint64_t minimum;
    uint64_t total;
    uint64_t maximum;
};

/* Something that a runtime did, `count` times: activity_kind.h tells what the fields mean. */
struct activity_record {
    uint64_t time; /* of its start */
    uint64_t process;
    uint64_t thread; /* or 0 */
    uint64_t kind;
    const char *name;
    const char *detail;
    uint64_t count;
    uint64_t duration;
    uint64_t bytes;
    uint64_t stack; /* or 0 */
    uint64_t flags; /* of enum sample_flag */
    uint64_t address;
};

/* One kind of activity is watched in a process, so if none is recorded, none happened. */
struct coverage_record {
    uint64_t process;
    uint64_t kind;
    uint64_t flags;     /* of enum coverage_flag */
    const char *method; /* how it is seen: "one sample in 512 KiB" */
};

/* A row of the line table of hot code: these bytes have these scopes, as in a location. */
struct code_line_record {
    uint64_t code;
    uint64_t offset;
    uint64_t size;
    struct scope_list scopes;
};

/* The instruction at `offset` of hot code calls this, or leaves the code for it. */
struct code_target_record {
    uint64_t code;
    uint64_t offset;
    const char *name;
    uint64_t location; /* if there is no name: the target is its first scope */
};

enum source_flag {
    SOURCE_NEWER_THAN_CODE = 1, /* written after its binary was, or after its program started */
};

/* A source file as it was during the run. */
struct source_record {
    const char *path; /* as functions and scopes give it */
    uint64_t size;
    uint64_t hash;         /* XXH64 of all of it, seed 0 */
    struct byte_span text; /* all of it, or nothing */
    uint64_t flags;
};

/* Where a process has a module's code. It is stated in each segment that has a frame there. */
struct mapping_record {
    uint64_t time; /* of the first such frame */
    uint64_t process;
    uint64_t module;
    uint64_t address;
    uint64_t size;
    uint64_t file_address; /* what the module's file calls `address` */
};

/* An untyped symbol inside a native function, as hand-written assembly has. */
struct code_label_record {
    uint64_t code;
    uint64_t offset;
    const char *name;
};

/*
 * Wherever, in this segment's stacks, `location` is followed by one in the code `callee`, these
 * functions stood between the two, and left by tail calls. The outermost is first.
 */
struct tail_call_record {
    uint64_t location;
    uint64_t callee;
    uint64_t tier;
    struct scope_list scopes;
};

struct record {
    enum record_type type;
    union {
        struct run_record run;
        struct end_record end;
        struct segment_record segment;
        struct event_record event;
        struct process_record process;
        struct life_end_record life_end; /* PROCESS_END, THREAD_END and CODE_END */
        struct runtime_record runtime;
        struct thread_record thread;
        struct problem_record problem;
        struct module_record module;
        struct function_record function;
        struct code_record code;
        struct code_bytes_record code_bytes;
        struct code_move_record code_move;
        struct location_record location;
        struct correction_record correction;
        struct stack_record stack;
        struct sample_record sample;
        struct lost_record lost;
        struct cpu_time_record cpu_time;
        struct marker_record marker;
        struct counter_record counter;
        struct overhead_record overhead;
        struct activity_record activity;
        struct coverage_record coverage;
        struct code_line_record code_line;
        struct code_target_record code_target;
        struct source_record source;
        struct mapping_record mapping;
        struct code_label_record code_label;
        struct tail_call_record tail_call;
    };
};

/*
 * A profile in memory: tables that refer to each other by index. Item 0 of each table that others
 * refer to is blank, and means none. Equal texts have equal addresses, and none is NULL. Times
 * are the files' own until `profile_finish`, and then count from the start (see timeline.h).
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/interner.h"
#include "profile/code_details.h"
#include "trace/record.h"

#define TRUNCATED_NAME "[truncated]"
#define UNKNOWN_NAME "[unknown]"

/* With these, a file that is small but unpacks to absurd sizes is refused. */
#define PROFILE_STACK_LIMIT 50000000
#define PROFILE_SAMPLE_LIMIT 250000000
#define PROFILE_MARKER_LIMIT 100000000

/* Of samples with their repeats, which take no room: every sum stays exact, in JSON too. */
#define PROFILE_TOTAL_LIMIT (UINT64_C(1) << 53)

#define THREAD_STATE_COUNT (THREAD_BLOCKED + 1)

/* Samples point all over the other tables, so a pass over them prefetches this far ahead. */
#define SAMPLE_LOOKAHEAD 16

/* Events beyond these count as one, with no name. A recording's markers may take half. */
#define PROFILE_EVENT_LIMIT 256

/* One function, whatever its tier and however often it was compiled. */
struct profile_function {
    const char *name;
    const char *signature;
    const char *module;
    const char *file;
    uint32_t line;
    uint32_t column;
    /* The fields above are its identity. */
    const char *shown_name; /* see names.h */
    uint32_t flags;         /* enum function_flag */
};

/* One compilation, or one native function. */
struct profile_code {
    uint64_t time;
    uint64_t address;
    uint64_t size;
    const char *compiler;
    uint32_t process;
    uint32_t function;
    enum tier tier;
    /* The fields above are its identity. */
    uint32_t flags;        /* enum code_record_flag */
    uint32_t compilations; /* how many of its records were CODE_RECORD_COUNTED */
    uint64_t end_time;     /* UINT64_MAX if it was not seen to end */
};

struct profile_code_move {
    uint64_t time;
    uint64_t address;
    uint32_t code;
};

/* Of a module that has no build id, or several. */
#define BUILD_UNKNOWN UINT64_MAX

/* Where a process had a module's code, first seen at `time`. Some are repeated. */
struct profile_mapping {
    uint64_t time;
    uint64_t address;
    uint64_t size;
    uint64_t file_address;
    const char *module;
    uint32_t process;
};

/* An untyped symbol inside a native function. Some are repeated. */
struct profile_code_label {
    uint64_t offset;
    const char *name;
    uint32_t code;
};

/* Offsets into a piece of code, around a sampled one, at which `function` is the innermost. */
struct profile_inlined_span {
    uint32_t code;
    uint32_t function;
    uint32_t start;
    uint32_t end;
};

enum frame_flag {
    FRAME_WAS_INLINED = 1, /* a transform took away frames into which it was inlined */
    FRAME_RESTORED = 2,    /* it had left by a tail call, so it has no code or address */
};

/* One source function at one instruction. It has no padding: all of it is its identity. */
struct profile_frame {
    uint64_t address; /* an offset into the code, if there is one */
    const char *file; /* that `line` is in */
    uint32_t function;
    uint32_t line;
    uint32_t code;
    uint32_t problem;
    uint16_t tier;
    uint16_t flags;        /* enum frame_flag */
    uint32_t inline_depth; /* 0 for a physical frame */
};

/* A parent comes before its children, so one pass over the table can fold every stack. */
struct profile_stack {
    uint32_t parent;
    uint32_t frame;
};

enum stack_fate {
    STACK_KEPT,
    STACK_OUT_OF_FOCUS,
    STACK_EXCLUDED,
};

/* What a stack was before a query's transforms: see query/transforms.h. */
struct stack_origin {
    struct profile_stack recorded;
    uint32_t innermost; /* the recorded stack that ends with the frame that is innermost now */
    enum stack_fate fate;
};

/* Beside enum sample_flag: such a sample adds its period to others, and is none itself. */
#define CONTEXT_UNCOUNTED 0x8000

/* What many samples share, besides their stack. It has no padding. */
struct profile_context {
    uint32_t thread;
    uint32_t event;
    uint32_t problem;
    uint16_t flags;   /* enum sample_flag */
    uint16_t state;   /* enum thread_state */
    const char *call; /* of a blocked thread, if known */
    const char *tags; /* a line KEY=VALUE for each */
};

struct profile_sample {
    uint64_t time;
    uint32_t stack; /* never 0 */
    uint32_t context;
};

struct profile_process {
    uint64_t pid;
    const char *name;
    const char *command;
    uint64_t birth; /* of the pid: before `start`, if this program came by an exec */
    uint64_t start;
    uint64_t end; /* in a finished profile, at the latest that of `run` */
    uint32_t run; /* the latest that saw it */
};

struct profile_thread {
    uint64_t tid;
    const char *name;
    uint32_t process;
    enum tier role;
    uint64_t start;
    uint32_t run;
    bool is_whole_process; /* no real thread: it has the activities that name none */
};

/* One that has a stack is also a sample of an event of its name, with its duration as period. */
struct profile_marker {
    uint64_t time;
    uint64_t duration;
    const char *name;
    const char *category;
    const char *text;
    uint32_t context;
    bool has_stack;
    bool of_runtime; /* a pause, a compilation or a deoptimisation, and not the program's own */
};

/* See activity_kind.h. Allocations, throws and calls are kept only as samples: see activities.h. */
struct profile_activity {
    uint64_t time;
    uint64_t count;
    uint64_t duration;
    uint64_t bytes;
    uint64_t address;
    const char *name;
    const char *detail;
    enum activity_kind kind;
    uint32_t thread; /* never 0 */
    uint32_t sample; /* its first, if its kind is an event */
    uint32_t shot;   /* for a part of a heap shot: the activity that started it */
};

/* Of one kind. Each stays within PROFILE_TOTAL_LIMIT. */
struct activity_totals {
    uint64_t count;
    uint64_t duration;
    uint64_t bytes;
};

struct profile_coverage {
    const char *method;
    uint32_t process;
    enum activity_kind kind;
    uint32_t flags; /* enum coverage_flag */
};

/* A counter's value from this time on. */
struct profile_reading {
    uint64_t time;
    int64_t value;
    const char *name;
    const char *unit;
    uint32_t process;
};

struct profile_runtime {
    const char *name;
    const char *version;
};

struct profile_event {
    const char *name;
    const char *unit;
    uint64_t period;
    uint32_t flags;    /* enum event_flag */
    uint32_t activity; /* the kind whose stacks it has, or 0 */
    bool of_markers;
    bool periods_vary;
};

struct profile_problem {
    const char *cause;
    const char *fix;
    enum problem_kind kind;
};

struct profile_loss {
    uint64_t time;
    uint64_t samples;
    uint32_t problem;
};

/* How many items the tables that hold times had, at some point of the loading. */
struct profile_extent {
    size_t samples;
    size_t code;
    size_t losses;
    size_t moves;
    size_t markers;
    size_t readings;
    size_t activities;
    size_t mappings;
};

/* One for each recording. */
struct profile_run {
    const char *command;
    const char *sampler;
    const char *tool_version;
    const char *system;
    uint64_t wall_time;
    uint64_t cpus;
    uint64_t stack_size;
    bool attached;
    bool from_inside;
    bool imported;
    bool timeless;
    uint64_t start;
    uint64_t end;
    uint32_t boot;               /* the first run that has the same clock */
    struct profile_extent first; /* where its items begin */
};

/* What every shown name carries, whether or not it needs it. */
struct naming {
    bool positions;
    bool signatures;
};

struct profile {
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_code) code;
    VECTOR(struct profile_frame) frames;
    VECTOR(struct profile_stack) stacks;
    VECTOR(struct stack_origin) origins; /* beside `stacks`, or empty if none was transformed */
    VECTOR(struct profile_context) contexts;
    VECTOR(struct profile_process) processes;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_problem) problems;

    /* These have no blank item. */
    VECTOR(struct profile_sample) samples;
    VECTOR(uint64_t) periods; /* beside `samples`, up to the last that has a period of its own */
    VECTOR(uint64_t) repeats; /* the same, for those that stand for more, a period apart */
    VECTOR(struct profile_marker) markers;
    VECTOR(struct profile_reading) readings;
    VECTOR(struct profile_activity) activities;
    VECTOR(struct profile_coverage) coverages;
    VECTOR(struct overhead_record) overheads; /* one of each name and unit */
    VECTOR(struct profile_loss) losses;
    VECTOR(struct profile_code_move) moves;
    VECTOR(struct profile_mapping) mappings;
    VECTOR(struct profile_code_label) code_labels;
    VECTOR(struct profile_inlined_span) inlined_spans; /* some are repeated */
    VECTOR(struct profile_runtime) runtimes;
    VECTOR(struct profile_run) runs;

    struct code_details details;
    struct map builds; /* by a module's text: the start of its build id, or BUILD_UNKNOWN */

    struct naming naming; /* set it before `profile_finish` */
    uint64_t duration;
    uint64_t total_samples;
    struct activity_totals activity_totals[ACTIVITY_KIND_LIMIT];
    uint64_t user_ns;
    uint64_t kernel_ns;
    uint64_t paused_ns;

    struct interner texts;
    struct {
        struct interner functions;
        struct interner code;
        struct interner frames;
        struct interner contexts;
        struct interner runtimes;
        struct interner overheads;
        struct map stacks;
    } index;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* NULL gives "". */
const char *profile_text(struct profile *profile, const char *text);

/* Each gives the index of the equal item, which it adds if need be. Texts are the profile's own. */
uint32_t profile_add_function(struct profile *profile, const struct profile_function *function);
uint32_t profile_add_code(struct profile *profile, const struct profile_code *code);
uint32_t profile_add_frame(struct profile *profile, const struct profile_frame *frame);
uint32_t profile_add_stack(struct profile *profile, uint32_t parent, uint32_t frame);
uint32_t profile_add_context(struct profile *profile, const struct profile_context *context);
void profile_add_runtime(struct profile *profile, const struct profile_runtime *runtime);

/* Pools the measure with that of the same name from other recordings. */
void profile_add_overhead(struct profile *profile, const struct overhead_record *overhead);

struct profile_extent profile_extent(const struct profile *profile);

struct error *profile_too_large(const char *things, uint64_t limit);

/* Ends the building: joins the recordings, gives functions their shown names, frees the index. */
void profile_finish(struct profile *profile);

static inline const struct profile_frame *profile_stack_frame(const struct profile *profile,
                                                              uint32_t stack)
{
    return &profile->frames.items[profile->stacks.items[stack].frame];
}

static inline struct stack_origin profile_stack_origin(const struct profile *profile,
                                                       uint32_t stack)
{
    return profile->origins.count
               ? profile->origins.items[stack]
               : (struct stack_origin){profile->stacks.items[stack], stack, STACK_KEPT};
}

static inline uint64_t profile_sample_period(const struct profile *profile, size_t sample)
{
    if (sample < profile->periods.count && profile->periods.items[sample])
        return profile->periods.items[sample];
    uint32_t context = profile->samples.items[sample].context;
    return profile->events.items[profile->contexts.items[context].event].period;
}

static inline uint64_t profile_sample_repeats(const struct profile *profile, size_t sample)
{
    return sample < profile->repeats.count ? profile->repeats.items[sample] : 0;
}

static inline uint32_t profile_activity_process(const struct profile *profile,
                                                const struct profile_activity *activity)
{
    return profile->threads.items[activity->thread].process;
}

/* Whether a sampler took its samples. */
static inline bool profile_event_is_sampled(const struct profile_event *event)
{
    return !event->of_markers && !event->activity;
}

bool profile_event_counts_time(const struct profile_event *event);

/* The time from a sample to its next repeat: 0 unless its event is sampled by time. */
uint64_t profile_sample_spacing(const struct profile *profile, size_t sample);

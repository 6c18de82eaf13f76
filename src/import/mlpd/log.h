/*
 * What the parts of the importer share. Threads write their buffers in any order, names may follow
 * their use, and pointers come back after unloads. So the first reading `_note`s what each pointer
 * stood for and when, and the second `_take`s the events that use them.
 */
#pragma once

#include "base/range_map.h"
#include "import/builder.h"
#include "import/mlpd/event.h"
#include "import/mlpd/header.h"
#include "import/mlpd/history.h"

#define MLPD_RECORD_FIX "Record the program with `jitsight record`."

/* Texts, and so types, are known by their numbers in `texts`. */
struct mlpd_types {
    struct history images;      /* value: the path */
    struct history image_ends;  /* by pointer */
    struct history domain_ends; /* by number */
    struct history classes;     /* value: the name; detail: the image */
    struct history namesakes;   /* the same, by class_spelling_key */
    struct history vtables;     /* value: the class; detail: the domain */
    struct map steady;          /* the types of vtables that were never reused */
    uint32_t unknown;
};

struct mlpd_method {
    uint32_t full_name;
    uint32_t location;
    uint32_t function;
    bool is_wrapper;
    uint64_t time;
    uint64_t end; /* after this, its pointer may be another's */
    uint64_t address;
    uint64_t size;
};

struct mlpd_methods {
    VECTOR(struct mlpd_method) all;
    struct map by_pointer;
    struct map compiled;    /* where the JIT is known to have written code */
    struct history unloads; /* of any image, under the key 0 */
    uint32_t unnamed;       /* a location */
};

struct mlpd_stack {
    uint32_t id;
    uint32_t flags; /* of enum sample_flag */
};

/* Activities that are alike in all this are added up. */
struct mlpd_site {
    uint32_t kind;
    uint32_t thread;
    uint32_t type;
    struct mlpd_stack stack;
};

struct mlpd_amount {
    uint64_t time;
    uint64_t count;
    uint64_t duration;
    uint64_t bytes;
};

/* A throw or a wait, which knows its object but not the type. */
struct mlpd_incident {
    struct mlpd_site site;
    struct mlpd_amount amount;
    uint64_t object;
};

struct mlpd_call {
    uint64_t method;
    uint64_t self_time;
    uint32_t stack;
    bool is_wrapper;
};

struct mlpd_collection {
    const char *name;
    uint64_t start;
};

struct mlpd_pause {
    VECTOR(struct mlpd_collection) collections;
    uint64_t boundary; /* where the next collection starts */
    bool is_collecting;
};

struct mlpd_thread {
    uint32_t id;
    uint64_t last_time; /* of a call or a return */
    VECTOR(struct mlpd_call) calls;
    struct mlpd_incident wait; /* of no kind, unless it is waiting */
    struct mlpd_pause pause;
};

struct mlpd_threads {
    struct history ends;
    struct history names;
    struct interner lives;
    VECTOR(struct mlpd_thread) all; /* in the order of `lives` */
    struct {
        uint64_t pointer, from, until;
        uint32_t number;
    } recent;
};

struct mlpd_objects {
    bool is_needed; /* something was thrown or waited for */
    struct map types;
    VECTOR(struct mlpd_incident) pending;
    uint64_t sync_time;
};

struct mlpd_tally {
    struct interner keys;
    VECTOR(struct mlpd_amount) amounts;
};

struct mlpd_root_change {
    uint64_t time;
    uint64_t address;
    uint64_t size; /* 0 at its end */
    uint64_t source;
    uint64_t key;
};

struct mlpd_reference {
    uint64_t object;
    uint32_t holder;
};

struct mlpd_heap {
    VECTOR(struct mlpd_root_change) changes;
    size_t applied;
    struct range_map roots; /* of changes */
    bool is_open;
    uint64_t time;
    struct map types; /* by object */
    struct map counts;
    struct map bytes;
    VECTOR(struct mlpd_reference) references;
};

struct mlpd_code {
    struct range_map ranges; /* of the names of stubs, and marks for methods */
    struct history symbols;  /* under the key 0, with addresses for times */
};

struct mlpd_counters {
    struct history descriptions; /* by index. value: the name; detail: the unit */
    struct history readings;     /* by index. detail: the type */
    struct map absolute;         /* the indexes whose readings are no differences */
};

struct mlpd_log {
    struct builder *builder;
    struct mlpd_header header;
    uint32_t process;
    uint64_t start;
    uint64_t end;
    bool has_shut_down;
    struct interner texts;
    struct mlpd_types types;
    struct mlpd_methods methods;
    struct mlpd_threads threads;
    struct mlpd_objects objects;
    struct mlpd_tally tally;
    struct mlpd_heap heap;
    struct mlpd_code code;
    struct mlpd_counters counters;
};

static inline uint64_t mlpd_elapsed(uint64_t from, uint64_t until)
{
    return until > from ? until - from : 0;
}

/* tally.c: what goes to the builder. */
void mlpd_add_activity(struct mlpd_log *log, struct activity_record activity);
void mlpd_add_counter(struct mlpd_log *log, struct counter_record counter);
void mlpd_add_coverage(struct mlpd_log *log, enum activity_kind kind, const char *method);
void mlpd_tally_add(struct mlpd_log *log, struct mlpd_site site, struct mlpd_amount amount);
void mlpd_tally_flush(struct mlpd_log *log);

/* types.c */
void mlpd_types_note(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_types_settle(struct mlpd_log *log);
uint32_t mlpd_type_of(struct mlpd_log *log, uint64_t vtable, uint64_t time);
void mlpd_types_free(struct mlpd_types *types);

/* methods.c */
void mlpd_methods_note(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_methods_settle(struct mlpd_log *log);
/* Adds the method to a stack. Only samples show wrappers. */
uint32_t mlpd_stack_push(struct mlpd_log *log, uint32_t stack, uint64_t method,
                         const struct mlpd_event *event);
struct mlpd_stack mlpd_backtrace(struct mlpd_log *log, const struct mlpd_event *event);
/* A location without a name. */
uint32_t mlpd_unknown_frame(struct mlpd_log *log, const char *name, const char *cause,
                            const char *fix);
void mlpd_methods_free(struct mlpd_methods *methods);

/* threads.c. A thread is valid until the next is asked for. */
void mlpd_threads_note(struct mlpd_log *log, const struct mlpd_event *event);
struct mlpd_thread *mlpd_thread_at(struct mlpd_log *log, uint64_t pointer, uint64_t time);
/* Only the profiler's shutdown logs that. */
bool mlpd_main_thread_ends(const struct mlpd_log *log);
void mlpd_calls_take(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_calls_finish(struct mlpd_log *log);
/* The thread and stack of an event. */
struct mlpd_site mlpd_site_of(struct mlpd_log *log, enum activity_kind kind,
                              const struct mlpd_event *event);
void mlpd_threads_free(struct mlpd_threads *threads);

/* objects.c: allocations, throws and waits. */
void mlpd_objects_take(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_objects_finish(struct mlpd_log *log);
void mlpd_objects_free(struct mlpd_objects *objects);

/* pauses.c */
void mlpd_pauses_take(struct mlpd_log *log, const struct mlpd_event *event);

/* heap.c */
void mlpd_heap_note(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_heap_settle(struct mlpd_log *log);
void mlpd_heap_take(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_heap_free(struct mlpd_heap *heap);

/* samples.c */
void mlpd_code_note(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_samples_take(struct mlpd_log *log, const struct mlpd_event *event);

/* counters.c */
void mlpd_counters_note(struct mlpd_log *log, const struct mlpd_event *event);
void mlpd_counters_settle(struct mlpd_log *log);
void mlpd_counters_free(struct mlpd_counters *counters);

/*
 * One piece of code that a JIT made, and the events of its life. Every source (perf map, jitdump,
 * agent, a VM's own tables) yields these. Code is counted by reference, and belongs to one thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/vector.h"
#include "binary/cfi.h"
#include "trace/record.h"

/* No source may claim more for one piece of code. */
#define CODE_SIZE_LIMIT (UINT32_C(1) << 30)

/* A function as its programmer knows it. Any text but the name may be NULL. */
struct source_function {
    const char *name;
    const char *signature;
    const char *module;
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t flags; /* of enum function_flag */
};

/* From `offset` up to the next entry's. */
struct code_line {
    uint32_t offset;
    uint32_t line;    /* 0 if unknown */
    const char *file; /* NULL for the function's own */
};

/* A function whose body stands in its caller's code. */
struct code_inline {
    struct source_function function;
    uint32_t caller; /* 0 for the code's own function, or an earlier inline, counted from 1 */
    uint32_t call_line;
};

/* Offsets into one piece of code. */
struct code_span {
    uint32_t start;
    uint32_t end;
};

enum code_flag {
    CODE_COUNTED = 1,  /* for the `jit` section: no stub, bytecode or repetition */
    CODE_BYTECODE = 2, /* not for the processor; a runtime's step puts it in stacks */
    CODE_OSR = 4,
    CODE_FRAME_POINTER = 8, /* has linked its frame by the time that it calls */
    CODE_FIXED_FRAME = 16,  /* its body has `frame_size` bytes below the return address */
    CODE_PIECE = 32,        /* is entered by a jump, with its frame built */
    CODE_DESCRIBED = 64,    /* its source has said all, and no runtime reads its label */
    CODE_CONSTANT = 128,    /* its bytes never change while it lives */
};

struct code {
    uint64_t address; /* where it was loaded */
    uint32_t size;
    uint32_t flags;
    enum tier tier;
    uint32_t kind;        /* the runtime's own; 0 if no runtime knows this code */
    const char *compiler; /* a literal, or NULL */
    const char *label;    /* as the JIT gave it */
    struct source_function function;

    uint8_t *bytes;                 /* `size` of them, from malloc; or NULL */
    VECTOR(struct code_line) lines; /* by offset */
    struct cfi_table *unwind;       /* by the addresses at which it was loaded; or NULL */
    struct arena arena;             /* for its strings, and whatever else dies with it */
    void *detail;                   /* the runtime's own, in the arena */

    /* Only for CODE_DESCRIBED. */
    VECTOR(struct code_inline) inlines;
    VECTOR(uint32_t) line_inlines; /* if it has any: each line's innermost, from 1; or 0 */
    uint32_t frame_size;
    uint64_t unwind_shift; /* from `address` to the unwind table's, if it moved before we knew it */

    /* What the unwinder and the recorder remember. */
    uint32_t references;
    bool bytes_sought;
    struct frame_shapes *shapes; /* from malloc */
    uint64_t load_time;
    uint64_t listed_time; /* if its load is backdated: when it was certainly there */
    uint64_t seen_since;  /* for an untimed load, its event's `since` */
    uint64_t named_from;  /* earlier samples may belong to the code that it replaced */
    bool untimed;
    bool was_counted;
};

/* One reference. The function is managed and named by the label; the tier is TIER_JIT; it counts.
 */
struct code *code_new(uint64_t address, uint32_t size, const char *label, size_t label_length);

struct code *code_retain(struct code *code);
void code_release(struct code *code);

/* NULL if no entry covers the offset. */
const struct code_line *code_line_at(const struct code *code, uint32_t offset);

enum code_event_kind {
    CODE_LOADED,   /* ends the life of whatever it overlaps */
    CODE_MOVED,    /* the code that starts at `address` now starts at `destination` */
    CODE_UNLOADED, /* whatever overlaps `address` and `size` */
    /* For the labels of jitsight.h. `address` is a name's number, and `code` describes it. */
    CODE_NAME_MADE,
    CODE_NAME_FREED,
    CODE_LABELS_JUMPED,
    CODE_TAGS_SET, /* thread `tid` has the tags in `text` from now on */
};

enum code_event_flag {
    /* Seen at `time`, and not yet at `since`; when it happened is unknown. For perf maps. */
    CODE_EVENT_UNTIMED = 1,
    /* Loaded at some time since thread `tid` started, and has not moved. For an agent's first list.
     */
    CODE_EVENT_EXISTING = 2,
    /* The old address keeps its name until it is reused: a collector mends return addresses later.
     */
    CODE_EVENT_LINGERS = 4,
};

struct code_event {
    enum code_event_kind kind;
    uint32_t flags;
    uint64_t time;
    uint64_t since;
    uint32_t tid;      /* in the process's own pid namespace; 0 if unknown */
    struct code *code; /* or NULL; one reference, which the sink takes */
    uint64_t address;
    uint64_t size;
    uint64_t destination;
    char *text; /* or NULL; from malloc, and the sink takes it */
};

struct code_sink {
    void (*take)(void *context, const struct code_event *event);
    void *context;
};

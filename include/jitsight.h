/*
 * Tells jitsight what only the program knows: its phases, its script frames, its JIT code.
 * docs/api.md is the reference. For C99 and C++11, with gcc or clang; link with -ljitsight.
 *
 * Every call is safe from any thread and after a fork, with or without a recorder, and keeps errno.
 * Only start, stop, clear and save wait for the recorder. Text is UTF-8, and is copied. A struct
 * that starts with `size` may grow: zero it, and set `size` to its sizeof. Names that end in an
 * underscore serve this header alone.
 */
#ifndef JITSIGHT_H
#define JITSIGHT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
/* The inline functions are C too. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
extern "C" {
#endif

#define JITSIGHT_API_ __attribute__((visibility("default")))
#define JITSIGHT_INLINE_ static inline __attribute__((always_inline, unused))

/* Functions, as labels and JIT code name them */

/* What kind of work a label or a piece of code does. */
enum jitsight_tier {
    JITSIGHT_TIER_NONE = 0,        /* a label that only names a phase; code of no stated quality */
    JITSIGHT_TIER_INTERPRETER = 1, /* these three are script functions, and count as managed */
    JITSIGHT_TIER_BASELINE = 2,
    JITSIGHT_TIER_OPTIMISED = 3,
    JITSIGHT_TIER_RUNTIME = 4, /* the VM's own work, and its stubs */
    JITSIGHT_TIER_GC = 5,
    JITSIGHT_TIER_COMPILER = 6
};

/* Those that agree in all of this are one function, whatever their tiers. */
struct jitsight_function {
    size_t size;
    const char *name;
    const char *module; /* or NULL */
    const char *file;   /* or NULL */
    uint32_t line;      /* its first; 0 if unknown */
    uint32_t column;
};

/* Labels: frames of your own in the sampled stacks */

/* What a label shows. A label with name 0 is not shown. */
typedef uint64_t jitsight_name;

/* 0 if the function has no name, or memory is short. */
JITSIGHT_API_ jitsight_name jitsight_name_new(const struct jitsight_function *function,
                                              enum jitsight_tier tier);

/* Once no open label has it. Samples that were taken keep the name. */
JITSIGHT_API_ void jitsight_name_free(jitsight_name name);

/* Must be a local variable, or a part of one: samples find it on the stack. All of it is private.
 */
struct jitsight_label {
    volatile uintptr_t check_;
    struct jitsight_label *volatile parent_;
    struct jitsight_label *volatile child_;
    const void *volatile site_;
    volatile uint64_t name_;
    volatile uint32_t line_;
};

struct jitsight_thread_ {
    struct jitsight_label *volatile innermost_;
    struct jitsight_label *outermost_;
};

JITSIGHT_API_ extern __thread struct jitsight_thread_ jitsight_this_thread_
    __attribute__((tls_model("initial-exec")));
JITSIGHT_API_ void jitsight_thread_begin_(void);
JITSIGHT_API_ jitsight_name jitsight_name_keep_(jitsight_name *kept, const char *text,
                                                enum jitsight_tier tier);

/* An open label's first word is its own address, exclusive-or this. */
#define JITSIGHT_CHECK_ ((uintptr_t)0xa5c3917e6b2d48f1ULL)
#define JITSIGHT_BARRIER_() __asm__ __volatile__("" ::: "memory")

/* Opens a label inside this thread's innermost one. */
#ifdef __clang_analyzer__
/* It would take every label for a dangling pointer. */
void jitsight_label_push(struct jitsight_label *label, jitsight_name name);
#else
JITSIGHT_INLINE_ void jitsight_label_push(struct jitsight_label *label, jitsight_name name)
{
    struct jitsight_label *parent;
    const void *site = NULL;
    JITSIGHT_BARRIER_();
#ifdef __x86_64__
    __asm__ __volatile__("lea {0(%%rip), %0|%0, [rip]}" : "=r"(site));
#endif
    parent = jitsight_this_thread_.innermost_;
    /* A sample or a signal may fall between any two of these stores, so their order matters. */
    label->name_ = name;
    label->line_ = 0;
    label->site_ = site;
    label->child_ = NULL;
    label->parent_ = parent;
    label->check_ = (uintptr_t)label ^ JITSIGHT_CHECK_;
    jitsight_this_thread_.innermost_ = label;
    if (parent) {
        parent->child_ = label;
    } else {
        /* The call also keeps the label out of the red zone, which samples do not copy. */
        if (__builtin_expect(!jitsight_this_thread_.outermost_, 0))
            jitsight_thread_begin_();
        jitsight_this_thread_.outermost_ = label;
    }
    JITSIGHT_BARRIER_();
}
#endif

/*
 * Closes the labels inside this one, which stays open. Call it where a longjmp or an exception has
 * landed, with a label that was pushed before the setjmp or the try. Its name may be 0.
 */
JITSIGHT_API_ void jitsight_label_unwind(struct jitsight_label *label);

/* Closes the label, and any that are still open inside it. */
JITSIGHT_INLINE_ void jitsight_label_pop(struct jitsight_label *label)
{
    struct jitsight_label *parent;
    JITSIGHT_BARRIER_();
    if (__builtin_expect(label->child_ != NULL, 0))
        jitsight_label_unwind(label);
    parent = label->parent_;
    jitsight_this_thread_.innermost_ = parent;
    label->check_ = 0;
    if (parent)
        parent->child_ = NULL;
    JITSIGHT_BARRIER_();
}

/* The line that an open label's function is running now. One store. */
JITSIGHT_INLINE_ void jitsight_label_set_line(struct jitsight_label *label, uint32_t line)
{
    label->line_ = line;
}

/*
 * For coroutines, each of which has its own labels. Returns this thread's innermost label and puts
 * `innermost` in its place: NULL before you leave a stack, and what that returned once you are
 * back.
 */
JITSIGHT_API_ struct jitsight_label *jitsight_label_switch(struct jitsight_label *innermost);

JITSIGHT_INLINE_ jitsight_name jitsight_name_once_(jitsight_name *kept, const char *text,
                                                   enum jitsight_tier tier)
{
    jitsight_name name = __atomic_load_n(kept, __ATOMIC_RELAXED);
    return __builtin_expect(name != 0, 1) ? name : jitsight_name_keep_(kept, text, tier);
}

#define JITSIGHT_PASTE_(a, b) a##b
#define JITSIGHT_JOIN_(a, b) JITSIGHT_PASTE_(a, b)

/* Declares `label`, and keeps it open to the end of the block. */
#ifdef __cplusplus
#define JITSIGHT_LABEL(label, name) jitsight_scope_ label(name)
#else
#define JITSIGHT_LABEL(label, name)                                           \
    struct jitsight_label label __attribute__((cleanup(jitsight_label_pop))); \
    jitsight_label_push(&label, name)
#endif

/* A label to the end of the block, whose text is a string literal. One to a line. */
#define JITSIGHT_SCOPE(text, tier)                                    \
    static jitsight_name JITSIGHT_JOIN_(jitsight_name_at_, __LINE__); \
    JITSIGHT_LABEL(                                                   \
        JITSIGHT_JOIN_(jitsight_label_at_, __LINE__),                 \
        jitsight_name_once_(&JITSIGHT_JOIN_(jitsight_name_at_, __LINE__), "" text, tier))

/* Tags and thread names */

/* This thread's samples and markers carry KEY=VALUE from now on. NULL removes it. 0 or an errno. */
JITSIGHT_API_ int jitsight_tag_set(const char *key, const char *value);

/* Names this thread in the profile, without the kernel's limit of 15 bytes. */
JITSIGHT_API_ void jitsight_thread_set_name(const char *name);

/* Markers and counters */

/* CLOCK_MONOTONIC, in nanoseconds. */
JITSIGHT_API_ uint64_t jitsight_now(void);

/* Whether a recorder is listening: if not, the text of a marker need not be made. */
JITSIGHT_API_ int jitsight_is_recording(void);

enum jitsight_marker_flag {
    JITSIGHT_MARKER_STACK = 1 /* with the caller's stack */
};

struct jitsight_marker {
    size_t size;
    const char *name;
    const char *category; /* or NULL */
    const char *text;     /* or NULL */
    uint64_t start;       /* of an interval that ends now, by jitsight_now; 0 for an instant */
    uint64_t flags;
};

JITSIGHT_API_ void jitsight_mark(const struct jitsight_marker *marker);

/* The process's quantity `name` has this value from now on. `unit` may be NULL. */
JITSIGHT_API_ void jitsight_counter_set(const char *name, const char *unit, int64_t value);

JITSIGHT_API_ extern const uint32_t *const jitsight_recording_;
JITSIGHT_API_ int64_t *jitsight_counter_keep_(const char *name, const char *unit, int64_t value);

JITSIGHT_INLINE_ int jitsight_recording_now_(void)
{
    return __builtin_expect(__atomic_load_n(jitsight_recording_, __ATOMIC_RELAXED), 0) != 0;
}

/* `place` remembers where the counter's last value is kept, unless it is NULL. */
JITSIGHT_INLINE_ void jitsight_counter_at_(int64_t **place, const char *name, const char *unit,
                                           int64_t value)
{
    int64_t *kept = place ? __atomic_load_n(place, __ATOMIC_ACQUIRE) : NULL;
    if (kept && !jitsight_recording_now_()) {
        __atomic_store_n(kept, value, __ATOMIC_RELAXED);
    } else {
        int64_t *found = jitsight_counter_keep_(name, unit, value);
        if (place && !kept)
            __atomic_store_n(place, found, __ATOMIC_RELEASE);
    }
}

/* These three spare the call while there is no recorder, when `marker` is not even evaluated. */
#define jitsight_is_recording() jitsight_recording_now_()
#define jitsight_mark(...) (jitsight_recording_now_() ? (jitsight_mark)(__VA_ARGS__) : (void)0)
#define jitsight_counter_set(name, unit, value)                                             \
    do {                                                                                    \
        static int64_t *jitsight_place_;                                                    \
        jitsight_counter_at_(__builtin_constant_p(name) && *#name == '"' ? &jitsight_place_ \
                                                                         : NULL,            \
                             name, unit, value);                                            \
    } while (0)

/* JIT code */

/* From `offset` up to the next entry's, which is greater. */
struct jitsight_line {
    uint32_t offset;
    uint32_t line;    /* in the innermost function there; 0 if unknown */
    uint32_t inlined; /* that function: 0 for the code's own, N for inlines[N - 1] */
};

struct jitsight_inline {
    const struct jitsight_function *function;
    uint32_t caller; /* 0 for the code's own function, N for inlines[N - 1], an earlier entry */
    uint32_t call_line;
};

/* How to find the caller of a piece of code. */
enum jitsight_unwind {
    JITSIGHT_UNWIND_ANALYSE = 0,       /* the recorder reads its instructions from the first on */
    JITSIGHT_UNWIND_FRAME_POINTER = 1, /* push rbp; mov rbp, rsp */
    JITSIGHT_UNWIND_FIXED_FRAME = 2,   /* `frame_size` bytes lie below the return address */
    JITSIGHT_UNWIND_EH_FRAME = 3
};

enum jitsight_code_flag {
    /* A further piece of a compilation, such as its cold part: entered by a jump, not counted. */
    JITSIGHT_CODE_PIECE = 1,
    JITSIGHT_CODE_OSR = 2 /* compiled to be entered from a running loop */
};

struct jitsight_code {
    size_t size;
    const struct jitsight_function *function;
    const void *address;
    size_t code_size;
    const struct jitsight_line *lines;
    size_t line_count;
    const struct jitsight_inline *inlines;
    size_t inline_count;
    const void *eh_frame; /* CIEs and FDEs, where __register_frame would find them */
    size_t eh_frame_size;
    uint32_t tier;   /* of enum jitsight_tier */
    uint32_t flags;  /* of enum jitsight_code_flag */
    uint32_t unwind; /* of enum jitsight_unwind */
    uint32_t frame_size;
};

typedef uint64_t jitsight_code_id;

/* Once the code is written, and before it runs. 0 if the description is wrong or memory is short.
 */
JITSIGHT_API_ jitsight_code_id jitsight_code_load(const struct jitsight_code *code);

/* Once it has been copied, and before it runs at `address`. */
JITSIGHT_API_ void jitsight_code_move(jitsight_code_id code, const void *address);

/* Before its memory is used for anything else. */
JITSIGHT_API_ void jitsight_code_unload(jitsight_code_id code);

/* Steering the recorder. Each returns 0 or an errno, once the recorder has done it. */

struct jitsight_start_options {
    size_t size;
    const char *output;  /* as JITSIGHT_OUTPUT; or NULL */
    const char *options; /* as JITSIGHT_OPTIONS; or NULL */
};

/* Starts sampling. The options, which may be NULL, serve if a recorder must be started for it. */
JITSIGHT_API_ int jitsight_start(const struct jitsight_start_options *options);
JITSIGHT_API_ int jitsight_stop(void);

/* Forgets what has been recorded so far. */
JITSIGHT_API_ int jitsight_clear(void);

/* Writes what has been recorded so far to a file of its own. */
JITSIGHT_API_ int jitsight_save(const char *path);

#ifdef __cplusplus
}

struct jitsight_scope_ : jitsight_label {
    __attribute__((always_inline)) explicit jitsight_scope_(jitsight_name name)
    {
        jitsight_label_push(this, name);
    }
    __attribute__((always_inline)) ~jitsight_scope_()
    {
        jitsight_label_pop(this);
    }
    jitsight_scope_(const jitsight_scope_ &) = delete;
    jitsight_scope_ &operator=(const jitsight_scope_ &) = delete;
};
#pragma GCC diagnostic pop
#endif

#endif

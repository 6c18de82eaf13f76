/*
 * A source of samples, and of the news that gives them meaning: mappings, forks, execs and exits.
 * All of it arrives in order of time.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "binary/x86.h"
#include "target/capture.h"
#include "target/procfs.h"
#include "trace/record.h"

enum stack_origin {
    STACK_OWN,
    STACK_BORROWED, /* from another moment of the thread that was much like this one */
    STACK_MISSED,
    STACK_DENIED,
};

/* What the recorder made of a stack. The sampler only keeps it for it; all zero is empty. */
struct stack_memo {
    bool is_filled;
    uint32_t segment;
    uint32_t stack;
    uint32_t flags;
    uint32_t problem;
    uint32_t tags; /* 0 if they are not kept with the stack */
};

struct raw_sample {
    unsigned word_size;         /* 0 if the thread had no user registers */
    struct registers registers; /* of user space */
    const uint8_t *stack;       /* from the stack pointer up */
    size_t stack_size;
    struct capture capture;
    const uint64_t *kernel_frames; /* from the innermost outwards */
    size_t kernel_frame_count;
    uint64_t period; /* 0 for the sampler's own */
    uint64_t held;   /* how long the thread was stopped for it, where that can be measured */

    /* For wall-clock time. */
    enum thread_state state;
    const char *call;    /* the system call that a blocked thread is in, or NULL */
    uint64_t repeats;    /* how many more like it follow, a period apart */
    uint64_t first_time; /* of the first of them, if that is before the news; or 0 */
    uint64_t read_time;  /* of a preview's stack, which may be after the news */
    enum stack_origin origin;
    struct stack_memo *memo; /* or NULL */
    bool is_unchanged;       /* the stack has been handed over before, with this `memo` */
    bool is_preview;         /* counts for nothing: only fills `memo`, for samples to come */
};

enum news_kind {
    NEWS_SAMPLE,
    NEWS_MAPPING, /* an executable one */
    NEWS_FORK,    /* a new process if pid == tid, else a new thread */
    NEWS_EXEC,
    NEWS_NAME,
    NEWS_EXIT,
    NEWS_LOST,      /* `count` samples found no room */
    NEWS_THROTTLED, /* the kernel did not take about `count` samples */
    NEWS_GAP,       /* other news was lost: look at the processes again */
    NEWS_NOTE,      /* the user should know `reason` */
    NEWS_SWITCH,    /* the thread is in `state` from now on */
};

/* Its pointers last until the next is asked for. */
struct news {
    enum news_kind kind;
    uint64_t time;
    pid_t pid;
    pid_t tid;
    union {
        struct raw_sample sample;
        struct raw_mapping mapping;
        struct {
            pid_t pid;
            pid_t tid;
        } parent;
        const char *name; /* NEWS_EXEC and NEWS_NAME */
        uint64_t count;
        enum thread_state state;
    };
    const struct error *reason; /* NEWS_NOTE; and NEWS_LOST, unless a ring was full */
};

enum sampler_kind {
    SAMPLER_AUTO,
    SAMPLER_PERF,
    SAMPLER_SUSPEND,
};

struct sampler_options {
    enum sampler_kind kind;
    const char *event;     /* "cpu", "page-faults", "cycles", ... */
    uint64_t interval;     /* between samples, in nanoseconds */
    uint32_t stack_size;   /* what the runtime would like; less is taken at high rates */
    bool stack_size_fixed; /* the user chose it */
    pid_t pid;
    bool before_exec; /* the process is our child, and waits to exec: news starts there */
    bool paused;      /* no samples until `sampler_set_running` */
    bool wants_switches;
    bool wants_captures; /* SAMPLER_AUTO then tries the suspend sampler first */
    /* NULL, or whether the rest of a write is lost if a stop cuts it short. From another thread. */
    bool (*drops_unwritten)(pid_t pid, int descriptor);
};

struct sampler_info {
    const char *name; /* "perf" */
    const char *unit; /* of periods: "nanoseconds" or "events" */
    uint64_t period;
    uint32_t stack_size;
    size_t ring_size; /* for each CPU's samples */
    bool tells_switches;
    struct capture_table *captures; /* NULL if it never holds a thread */
    size_t ring_use;                /* of the fullest of them, when this round began */
    bool is_fallback;               /* perf events were denied, as the caveat says */
    bool counts_kernel;             /* time in the kernel is sampled, though without its frames */
    bool sees_kernel;
    const char *kernel_fix; /* if it does not: the least change that would let it */
    const struct error
        *caveat; /* what the user should know (a lowered rate, small rings), or NULL */
};

struct sampler;

/* Follows all threads of the process, and all that they start. */
struct error *sampler_open(const struct sampler_options *options, struct sampler **sampler);

/* After an attach, and before it runs: one more process. A failure leaves the others as they were.
 */
struct error *sampler_follow(struct sampler *sampler, pid_t pid);

/* Whether `wants_captures` would be granted for a child of ours, at the full rate. */
bool sampler_can_capture_child(const char *event, uint64_t interval);

const struct sampler_info *sampler_info(const struct sampler *sampler);
void sampler_set_running(struct sampler *sampler, bool running);

/* Readable when news should be fetched soon. Less than that waits until it is asked for. */
int sampler_descriptor(const struct sampler *sampler);

/* Starts a round: takes in all that has happened so far, and returns the time that it reaches. */
uint64_t sampler_begin_round(struct sampler *sampler);

/* False at the end of the round. */
bool sampler_next(struct sampler *sampler, struct news *news);

/*
 * The highest user stack pointer among the thread's samples that are later than the one last
 * returned, up to this instant (not just this round); 0 if there is none. It shows whether the
 * thread has since returned from a frame.
 */
uint64_t sampler_highest_later_sp(struct sampler *sampler, pid_t tid);

void sampler_close(struct sampler *sampler);

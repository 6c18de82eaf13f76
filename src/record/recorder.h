/* One recording, from launch or attach to a closed file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "runtime/activity.h"
#include "sampler/sampler.h"

struct record_progress {
    uint64_t elapsed;
    uint64_t samples;
    uint64_t lost;
    uint64_t bytes;
    size_t processes;
    bool sampling; /* false during a delay or a pause, and once the recording has ended */
};

struct record_options {
    char *const *command; /* or NULL, to attach to `pids` */
    struct id_vector pids;
    bool with_children; /* those that the pids have already, and theirs */
    const char *output;
    const char *event;
    enum sampler_kind sampler;
    uint64_t interval;
    uint64_t delay;
    uint64_t duration;   /* 0 for no limit */
    bool paused;         /* until it is told to start */
    uint64_t ring_size;  /* 0 to keep everything */
    uint64_t rotation;   /* the time in each file; 0 for one file */
    uint64_t keep;       /* how many of those files; 0 for all */
    uint32_t stack_size; /* 0 to suit the runtime and the rate */
    bool without_code;
    bool with_source;
    bool collects_first;
    struct trace_options tracing;
    /* If set: called every second or sooner, and with NULL before we write to the terminal. */
    void (*show_progress)(const struct record_progress *progress);
};

struct record_result {
    char *saved; /* from malloc: the last file of this recording, even if there is an error too */
    int exit_status;          /* what `record` should exit with */
    const char *failure_hint; /* how we may have broken the program, if it failed; or NULL */
};

/* A launched command is waited for, even if the recording ends first. */
struct error *record_run(const struct record_options *options, struct record_result *result);

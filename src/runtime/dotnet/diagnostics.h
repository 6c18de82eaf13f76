/*
 * The runtime's diagnostics socket, through which a session of events is started and stopped.
 * Nothing is sent until the kernel has said that the listener is the process itself.
 */
#pragma once

#include "target/process.h"

enum event_keyword {
    KEYWORD_GC = 0x1,
    KEYWORD_LOADER = 0x8,
    KEYWORD_JIT = 0x10,
    KEYWORD_CONTENTION = 0x4000,
    KEYWORD_EXCEPTION = 0x8000,
    KEYWORD_COLLECT = 0x800000, /* the runtime collects fully before it answers */
};

enum event_level {
    LEVEL_INFORMATIONAL = 4,
    LEVEL_VERBOSE = 5
};

/* What to have of the runtime's own provider. */
struct event_choice {
    uint64_t keywords;
    enum event_level level;
    bool wants_stacks;
    uint32_t buffer_megabytes; /* in the process, which drops events when that is full */
};

/* The events come on `stream`, which starts as -1 and which the caller closes. No rundown follows.
 */
struct error *diagnostics_start(const struct process *process, const struct event_choice *choice,
                                uint64_t *session, int *stream);

/* The runtime writes what it still has, and closes the stream. */
struct error *diagnostics_stop(const struct process *process, uint64_t session);

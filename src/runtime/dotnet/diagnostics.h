/*
 * The runtime's diagnostics socket, through which a session of events is started and stopped.
 * Nothing is sent until the kernel has said that the listener is the process itself.
 */
#pragma once

#include "runtime/dotnet/spool.h"
#include "target/process.h"

enum event_keyword {
    KEYWORD_GC = 0x1,
    KEYWORD_LOADER = 0x8,
    KEYWORD_JIT = 0x10,
    KEYWORD_CONTENTION = 0x4000,
    KEYWORD_EXCEPTION = 0x8000,
    KEYWORD_COLLECT = 0x800000, /* the runtime collects fully before it answers */
};

/* Each search for a method's precompiled code, which comes before its first call. */
#define KEYWORD_ENTRY_POINTS UINT64_C(0x2000000000)

enum event_level {
    LEVEL_INFORMATIONAL = 4,
    LEVEL_VERBOSE = 5
};

/* What to have of the runtime's own provider. */
struct event_choice {
    uint64_t keywords;
    enum event_level level;
    bool wants_stacks;
    bool wants_rundown;        /* a list of all code, when the session ends */
    uint32_t buffer_megabytes; /* in the process, which drops events when that is full */
};

/* Whether the socket is there, and open to us. It does not connect. */
struct error *diagnostics_check(const struct process *process);

/* The events go to `spool`. Its keeper stops the session, and no other, when we ask or have gone.
 */
struct error *diagnostics_start(const struct process *process, const struct event_choice *choice,
                                struct spool *spool);

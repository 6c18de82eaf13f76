/*
 * Makes pauses of the collector's events. One thread may stop the world, a second collect and a
 * third restart it, so the events wait until they can be put in order.
 */
#pragma once

#include "runtime/dotnet/nettrace.h"
#include "runtime/runtime.h"

struct dotnet_pause {
    bool is_open;
    bool is_ending;
    struct runtime_activity activity; /* with no name unless it is the collector's */
};

/* All zero but the host is empty. */
struct dotnet_pauses {
    struct runtime_host *host;
    VECTOR(struct pause_step) waiting;
    uint64_t arrivals;
    VECTOR(struct pause_step) requests; /* to stop the world, that have yet to succeed */
    struct dotnet_pause pause;
    uint64_t last_end;
    const char *background_reason;
};

/* Ignores events of other kinds. */
void dotnet_pauses_take(struct dotnet_pauses *pauses, const struct nettrace_event *event);

/* Tells the host of all that happened before `time`. */
void dotnet_pauses_settle(struct dotnet_pauses *pauses, uint64_t time);

void dotnet_pauses_free(struct dotnet_pauses *pauses);

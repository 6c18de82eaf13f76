/* Turns the runtime's events into activities. */
#pragma once

#include "base/map.h"
#include "runtime/dotnet/census.h"
#include "runtime/dotnet/method_event.h"
#include "runtime/dotnet/pauses.h"

/* EventPipe keeps no more of a stack. */
#define EVENT_FRAME_LIMIT 100

struct dotnet_events {
    struct runtime_host *host;
    struct dotnet_census *census; /* or NULL; it is shown every event, and is not ours */
    struct dotnet_pauses pauses;
    struct map compile_starts; /* times, by thread and method */
    struct map waits;          /* for locks, by thread */
    struct buffer type;
    struct method_event method;
    struct buffer name;
};

/* The sink points to `events`. */
struct nettrace_sink dotnet_events_init(struct dotnet_events *events, struct runtime_host *host);

void dotnet_events_free(struct dotnet_events *events);

/*
 * All the code of a process that we attached to. The runtime could be told to write a perf map
 * instead, but that is one switch for all who ask, leaves files, and can deadlock .NET 10. A
 * session of events is ours alone, and at its end the runtime lists its code: a rundown.
 */
#pragma once

#include "runtime/dotnet/nettrace.h"
#include "runtime/runtime.h"

struct dotnet_census;

struct dotnet_census *dotnet_census_new(struct runtime_host *host);

/* Asks for the rundown, once. The session that tells of changes must have begun. */
void dotnet_census_begin(struct dotnet_census *census);

/* Waits some seconds for the rundown's end. What comes later is taken by a poll. */
void dotnet_census_await(struct dotnet_census *census);

/* An event of the session. */
void dotnet_census_take(struct dotnet_census *census, const struct nettrace_event *event);

/* A thread was found at `address`, in code that has no name and looks like a stub. */
void dotnet_census_suspect_stub(struct dotnet_census *census, uint64_t address, uint64_t time);

/* The session has told all that happened before `time`; unless it has a gap, which is for good. */
void dotnet_census_settle(struct dotnet_census *census, uint64_t time, bool has_gap);

void dotnet_census_free(struct dotnet_census *census);

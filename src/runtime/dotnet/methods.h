/*
 * Names the code of a process that we attached to, from the runtime's events: a rundown lists what
 * is there, and the session tells what comes and goes. Each method gets the label that a jitdump
 * would have. That needs its assembly, which may be told of later, so a method may have to wait.
 */
#pragma once

#include "runtime/dotnet/nettrace.h"
#include "runtime/runtime.h"

struct dotnet_methods;

/* `counts` is false if a file of the runtime's counts the compilations already. */
struct dotnet_methods *dotnet_methods_new(struct runtime_host *host, bool counts);

/* Ignores events of other kinds. */
void dotnet_methods_take(struct dotnet_methods *methods, const struct nettrace_event *event);

/* Passes on those whose assembly is known by now; and without one, those from before `time`. */
void dotnet_methods_settle(struct dotnet_methods *methods, uint64_t time);

void dotnet_methods_free(struct dotnet_methods *methods);

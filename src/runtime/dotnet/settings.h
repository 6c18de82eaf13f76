/* The environment that makes the runtime announce its code and write its events. */
#pragma once

#include "runtime/dotnet/diagnostics.h"
#include "runtime/launch_plan.h"

void dotnet_prepare_launch(struct launch_plan *plan);

bool dotnet_user_has_chosen_perf_map(void);

/* Whether a running process was started with a perf map or a jitdump. */
bool dotnet_process_writes_code(pid_t pid);

/* By DOTNET_EnableEventPipe=0, which --trace overrules. */
bool dotnet_user_has_declined_events(const struct trace_options *tracing);

struct event_choice dotnet_event_choice(const struct trace_options *tracing);

/* Where the launch has told a process to write its events, from malloc; or NULL if it has not. */
char *dotnet_event_path(const struct launch_plan *plan, pid_t inner_pid);

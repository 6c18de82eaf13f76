/* Gives every thread of a process its events. Threads and processes that start later inherit them.
 */
#pragma once

#include "sampler/perf_attributes.h"
#include "sampler/perf_merge.h"

/* After a failure the process has none. */
struct error *perf_attach(struct perf_merge *merge, const struct perf_request *request, pid_t pid);

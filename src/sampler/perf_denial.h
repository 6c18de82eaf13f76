/* Why the kernel refused a perf event, in words, with the least change that would help. */
#pragma once

#include "base/error.h"
#include "sampler/event.h"

#define PARANOID_UNKNOWN INT64_MIN

/* The machine's settings, apart from the functions that judge them so that any can be tested. */
struct perf_policy {
    int64_t paranoid; /* PARANOID_UNKNOWN if the kernel has no perf events */
    bool filtered;    /* a seccomp filter is on us */
};

struct perf_policy perf_policy_read(void);

/* `number` is the errno of the plainest event, on ourselves. */
struct error *perf_explain_denial(const struct perf_policy *policy, int number);

/* `number` is the errno of `event`, where the plainest was allowed. */
struct error *perf_explain_event(const struct event *event, int number);

/* What would allow samples in the kernel. */
const char *perf_kernel_fix(const struct perf_policy *policy);

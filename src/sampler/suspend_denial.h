/* Why ptrace was refused, in words, with the least change that would help. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

#define TRACER_THREAD_NAME "jitsight-tracer"

/* The machine's settings, apart from the function that judges them so that any can be tested. */
struct ptrace_policy {
    int64_t scope; /* Yama's */
    bool filtered; /* a seccomp filter is on us */
    bool is_privileged;
};

/* `number` is the errno of an attach to a process of our own user. */
struct error *suspend_explain_denial(const struct ptrace_policy *policy, int number);

/* The same for this machine, unless the cause lies with the thread. There is always a fix. */
struct error *suspend_explain_refusal(pid_t pid, pid_t tid, int number);

/* Whether nothing lasting stands in the way, as when another recorder was taking a sample. */
bool suspend_refusal_has_passed(pid_t pid, pid_t tid);

/* Finds out whether the process can be stopped and read, without doing either to it. */
struct error *suspend_check_access(pid_t pid);

/* The same for a child that is yet to be started, as far as that can be known. */
bool suspend_may_stop_child(void);

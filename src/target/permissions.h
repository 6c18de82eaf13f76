/* Why Linux keeps a process from us, and the least change that would let us in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* The values of Yama's setting. */
enum ptrace_scope {
    SCOPE_SAME_USER,
    SCOPE_DESCENDANTS,
    SCOPE_ADMINISTRATORS,
    SCOPE_NOBODY,
};

/* A sentence for the user, once reading another process's memory has been refused. */
const char *permissions_memory_fix(void);

/* The same for given settings. `ptrace_scope` is Yama's, or 0 without it. */
const char *permissions_memory_fix_for(int64_t ptrace_scope, bool under_seccomp);

/* Yama's setting; 0 without Yama. */
int64_t permissions_ptrace_scope(void);

bool permissions_under_seccomp(void);
bool permissions_has_capability(unsigned capability);

/* Fails if `pid` is no live process, or one that belongs to another user or has hidden itself. */
struct error *permissions_check_process(pid_t pid);

/* What to make sure of before a running VM is sent a signal, or told to load a file of ours. */
#pragma once

#include "base/error.h"
#include "target/process.h"

/* A stopped process would take the signal when we have gone. */
struct error *intrusion_check_running(pid_t pid);

/* Without a handler, the signal would end it. */
bool intrusion_has_handler(pid_t pid, int signal);

/* In a container, the same path may be another file, or none. */
struct error *intrusion_check_visible(const struct process *process, const char *path);

/*
 * Runs a command as it would run without us: the same standard streams, terminal, signals and
 * limits. We stay the ancestor of all that it starts, so that Yama lets us read them.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

enum launch_status {
    LAUNCH_FAILED = 125,
    LAUNCH_NOT_EXECUTABLE = 126,
    LAUNCH_NOT_FOUND = 127,
};

/* A program that a signal ends has this status, plus the signal's number. */
#define SIGNAL_STATUS_BASE 128

struct launch;

/*
 * Forks a child that waits to exec. Call it before any thread starts, and before the recorder
 * changes its own signals or limits. The child ends by itself if we do.
 */
struct error *launch_start(char *const *command, char *const *environment, struct launch **launch);

pid_t launch_pid(const struct launch *launch);

/* Lets the child exec, and waits to learn whether it could. On failure, sets what to exit with. */
struct error *launch_release(struct launch *launch, enum launch_status *status);

/*
 * Lets go of our standard input and output, which are the command's now: if it closes a pipe, the
 * other end must see that. Call it once the output file is open.
 */
void launch_leave_streams(void);

/* Reaps whichever descendants have ended, without waiting. True once the command itself has. */
bool launch_reap(struct launch *launch);

/* The signal that has stopped the command; 0 if it is not stopped. */
int launch_stop_signal(const struct launch *launch);

/* What `launch_reap` last found. From then on, the pid may be another process's. */
bool launch_has_ended(const struct launch *launch);

/* After that: its exit status, or 128 and the number of its signal. */
int launch_exit_status(const struct launch *launch);

/* Ends a child that was never released. */
void launch_free(struct launch *launch);

/*
 * The recorder's signals, as a descriptor to poll. None of them ends the recorder before it has
 * saved: with a launched command they are the command's, and after an attach they mean "stop".
 */
#pragma once

#include <stdbool.h>

#include "launch/launch.h"

struct signals;

/*
 * `launch` is NULL after an attach. Call it after `launch_start`, and before any thread starts.
 * `scratch_directory`, or NULL, is to be deleted if we are killed: see signal_witness.h.
 * From here on, SIGPIPE and SIGXFSZ show only as failed writes.
 */
struct error *signals_open(struct launch *launch, const char *scratch_directory,
                           struct signals **signals);

/* Readable when a signal waits, SIGCHLD included. */
int signals_descriptor(const struct signals *signals);

/* Deals with all that wait, and never blocks. True if the user wants an attach to end. */
bool signals_handle(struct signals *signals);

/* Stops with the command, after Ctrl-Z. Call it often: a sampler may keep SIGCHLD from telling. */
void signals_follow_stop(struct signals *signals);

void signals_close(struct signals *signals);

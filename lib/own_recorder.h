/* A recorder that the process starts for itself: `jitsight record -p`, as nobody's child. */
#pragma once

/*
 * Returns once it has attached. For NULL, the environment's settings serve. 0 or an errno; a
 * failure is also one line on standard error. Keeps errno.
 */
int own_recorder_start(const char *output, const char *options);

/* Starts one if the environment asks for that, and sees to it that children do not. */
void own_recorder_start_if_asked(void);

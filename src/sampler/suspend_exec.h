/*
 * The kernel gives a set-user-ID program no rights if its exec is traced, and we cannot know that
 * a running thread has just begun one. But it then stops before the program's first instruction,
 * with the arguments on its stack, so it can exec once more when we have let go.
 */
#pragma once

#include "sampler/suspend_stop.h"

/* Whether the thread has stopped at the end of such an exec. */
bool exec_has_lost_rights(const struct thread_stop *stop, pid_t tid);

/* False, with nothing changed, if a second exec might not do the same as the first. */
bool exec_repeat(const struct thread_stop *stop, pid_t tid);

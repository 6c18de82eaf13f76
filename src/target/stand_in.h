/*
 * A process may live on after its first thread has ended. Its id then leads to no memory, mappings,
 * arguments or root directory, but that of any other thread does.
 */
#pragma once

#include <sys/types.h>

/* Another thread of the process, or 0 if there is none. */
pid_t stand_in_find(pid_t pid);

/* With -u, CPython's `print` makes one write, and never looks at how much of it was written. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool python_drops_unwritten(pid_t pid, int descriptor);

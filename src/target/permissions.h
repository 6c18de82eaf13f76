/* Why Linux keeps a process from us, and the least change that would let us in. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* A sentence for the user, once reading another process's memory has been refused. */
const char *permissions_memory_fix(void);

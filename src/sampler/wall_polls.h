/*
 * Wall-clock time without switch records. The scheduler's totals say how long a thread has been
 * running and runnable, and the rest of its time it was blocked. That time is shared among the
 * waits in which the thread is found; a stack holds if the totals are the same after the read.
 *
 * A thread that has long been idle is asked less often, and only for its totals.
 */
#pragma once

#include "sampler/wall_ledger.h"

extern const struct wall_method wall_polls;

/* Whether this kernel keeps the totals. */
struct error *wall_polls_check(void);

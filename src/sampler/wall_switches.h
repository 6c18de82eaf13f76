/*
 * Wall-clock time from the kernel's switch records, which say exactly when a thread was off its
 * processor, and whether it was pre-empted. It gets a sample for each period of such time. (Taking
 * its state at the ticks of a clock would mostly show it making way for us.) So how often we come
 * to look decides only how many stacks are known.
 *
 * A stack that is read belongs to a wait if the records show no switch from before the read until
 * after it. A wait that was not read borrows from one of about its length: reads hit waits in
 * proportion to their time, so that keeps the shares right.
 */
#pragma once

#include "sampler/wall_ledger.h"

extern const struct wall_method wall_switches;

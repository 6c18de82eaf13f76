/*
 * Wall-clock time from the kernel's switch records, which say exactly when a thread was off its
 * processor, and whether it was pre-empted. It gets a sample for each tick of the clock that falls
 * in such a time. So how often we come to look decides only how many stacks are known.
 *
 * A stack that is read belongs to a wait if the records show no switch from before the read until
 * after it. A wait that was not read borrows from one of about its length: a read is as likely to
 * hit a wait as a tick is, so that keeps the shares right.
 */
#pragma once

#include "sampler/wall_ledger.h"

extern const struct wall_method wall_switches;

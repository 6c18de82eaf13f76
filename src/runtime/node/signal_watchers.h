/*
 * From outside, a program's own handler of a signal looks like Node's. But libuv keeps the watchers
 * that `process.on` makes in a tree, and their layout is part of its ABI, so they can be read even
 * in a stripped build.
 */
#pragma once

#include "target/process.h"

/* False too if its memory cannot be read. */
bool signal_is_watched(struct process *process, int number);

/*
 * By the wall clock, a pool of threads that wait for work outweighs the program. A thread is idle
 * if it serves a VM as collector or compiler, or was awake far less than the busiest that does
 * not. If none of those was ever awake, all but the main threads are idle.
 */
#pragma once

#include "query/selection.h"

/* Drops the blocked samples of idle threads from the groups, unless that would leave nothing. */
void idle_leave_out(struct selection *selection);

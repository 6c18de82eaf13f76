/* What the JVM does besides running the program, as far as it can be seen from outside. */
#pragma once

#include "runtime/hotspot/threads.h"

struct vm_watch;

struct vm_watch *vm_watch_new(struct jvm *jvm);

/* After `turnover_poll`, which copies the JVM's counters. */
void vm_watch_poll(struct vm_watch *watch, const struct threads *threads);

/* Tells of what was held back. */
void vm_watch_close(struct vm_watch *watch);

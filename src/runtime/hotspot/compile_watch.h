/*
 * Compile time. The totals are the JVM's counters. A long compilation is also seen as a compiler
 * thread's task, and the time from the first look that saw it to the last goes to its method.
 */
#pragma once

#include "runtime/hotspot/threads.h"

struct compile_watch;

/* NULL for a JVM without compilers. In one that we did not launch, the past is left out. */
struct compile_watch *compile_watch_new(struct jvm *jvm);

/* Looks at the compiler threads. */
void compile_watch_look(struct compile_watch *watch, const struct threads *threads);

/* Tells of all that the counters have gained since the last call, which was at `since`. */
void compile_watch_tell(struct compile_watch *watch, uint64_t since);

void compile_watch_free(struct compile_watch *watch);

/*
 * HotSpot's performance counters, from inside. Reading them calls nothing of the JVM's, so it is
 * allowed during a collection.
 */
#pragma once

#include <jvmti.h>
#include <stdint.h>

struct vm_counters {
    const struct counters_prologue *const *prologue; /* the JVM's own pointer, or NULL */
};

struct vm_counters vm_counters_locate(jvmtiEnv *jvmti);

/* The place of an int64_t or of a text, which lasts as long as the JVM; or NULL. */
__attribute__((format(printf, 2, 3))) const void *vm_counters_find(struct vm_counters counters,
                                                                   const char *format, ...);

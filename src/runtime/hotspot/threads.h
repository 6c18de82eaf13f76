/*
 * The whole names of the JVM's threads. Only the new end of its thread list is read, so the cost
 * does not grow with their number.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

/* The JVM's layout must be known. */
struct threads *threads_new(struct jvm *jvm);

/* Reads the names of new threads, which may have ended by the time that we are asked. */
void threads_poll(struct threads *threads);

bool threads_identify(struct threads *threads, const struct thread_query *query,
                      struct thread_identity *identity);

/* The JavaThreads of the compilers whose names have been read, oldest first. Returns how many. */
size_t threads_list_compilers(const struct threads *threads, uint64_t *addresses, size_t limit);

void threads_free(struct threads *threads);

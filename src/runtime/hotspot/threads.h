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

void threads_free(struct threads *threads);

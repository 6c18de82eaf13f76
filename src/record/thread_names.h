/*
 * A thread's name comes from the kernel, which cuts it short; from its runtime; or from the program
 * itself. Each of these outranks the one before, and each change is written to the journal.
 */
#pragma once

#include "record/tracker.h"

void thread_names_from_kernel(struct thread *thread, const char *kernel_name);

/* Asks the runtimes. `stack_pointer` is the thread's at `time`, or 0. */
void thread_names_ask(struct thread *thread, uint64_t time, uint64_t stack_pointer);

/* The same, but only if it is time to ask again. */
void thread_names_refresh(struct thread *thread, uint64_t time, uint64_t stack_pointer);

void thread_names_from_program(struct thread *thread, const char *name);

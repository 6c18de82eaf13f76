/* The runtimes of one subject: it is their host, and puts each question to all of them. */
#pragma once

#include "record/subject.h"

/* Starts the runtime if it recognises the mapping, unless it has been started before. */
void subject_try_runtime(struct subject *subject, const struct runtime *runtime,
                         const struct mapping *mapping);

/* Closed ones count too. */
bool subject_has_runtime(const struct subject *subject, const struct runtime *runtime);

void subject_poll_runtimes(struct subject *subject, uint64_t now);

/* Whether a runtime has work for us even while the process has none. */
bool subject_needs_polls(const struct subject *subject);

/* False if none of its runtimes has a way. */
bool subject_grant(struct subject *subject, enum wish wish);

/* Before each walk. True if its frames may change while its stack does not. */
bool subject_begin_walk(struct subject *subject, const struct capture *capture, uint64_t time);

/* The runtimes' rules, as the unwinder takes them. */
enum step subject_step(struct subject *subject, struct walk *walk, const struct place *place);

enum tier subject_thread_role(const struct subject *subject, const char *thread_name);

/* False unless a runtime knows the thread. `query->tid` is filled in from `tid` if it is 0. */
bool subject_identify_thread(struct subject *subject, pid_t tid, struct thread_query *query,
                             struct thread_identity *identity);

void subject_close_runtimes(struct subject *subject);

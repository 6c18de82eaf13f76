/* Whether what stands at an address now also stood there at a sample. See `struct turnover`. */
#pragma once

#include "runtime/hotspot/jvm.h"

extern const struct problem problem_turnover;

/* For a frame in code that may not be the code that ran. */
enum step turnover_end_walk(struct walk *walk, uint64_t address);

/* Looks for new collections, and for classes that have come or gone. */
void turnover_poll(struct jvm *jvm);

/* Before a sample is walked: it may have been taken since the round began. */
void turnover_reach(struct jvm *jvm, uint64_t sample_time);

/* Before a name is taken for good: we may have been held up since the round began. */
void turnover_catch_up(struct jvm *jvm);

void turnover_note_method_reuse(struct jvm *jvm);
void turnover_note_code_reuse(struct jvm *jvm);

/* Compiled code that ran at `alive_at` is gone. */
void turnover_note_code_end(struct jvm *jvm, uint64_t alive_at);

/* For a method, and for compiled code, that we first saw at `first_seen`. */
bool turnover_doubts_method(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen);
bool turnover_doubts_code(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen);

/* Whether compiled code that ran at `time` cannot have been freed since. */
bool turnover_spares_code(const struct jvm *jvm, uint64_t time);

/* For what can no longer be read: whether its place cannot have changed hands, for all we saw. */
bool turnover_is_calm(const struct jvm *jvm);

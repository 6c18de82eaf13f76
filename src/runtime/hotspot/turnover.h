/* Whether what stands at an address now also stood there at a sample. See `struct turnover`. */
#pragma once

#include "runtime/hotspot/jvm.h"

extern const struct problem problem_turnover;
extern const struct problem problem_replaced_code;

/* Looks for new collections. */
void turnover_poll(struct jvm *jvm);

/* Before a name is taken for good: we may have been held up since the round began. */
void turnover_catch_up(struct jvm *jvm);

void turnover_note_method_reuse(struct jvm *jvm);
void turnover_note_code_reuse(struct jvm *jvm);

/* Compiled code that ran at `alive_at` is gone. */
void turnover_note_code_end(struct jvm *jvm, uint64_t alive_at);

/* For a method, and for compiled code, that we first saw at `first_seen`. */
bool turnover_doubts_method(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen);
bool turnover_doubts_code(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen);

/* Whether a method, and compiled code, that ran at `time` cannot have been freed since. */
bool turnover_spares_method(const struct jvm *jvm, uint64_t time);
bool turnover_spares_code(const struct jvm *jvm, uint64_t time);

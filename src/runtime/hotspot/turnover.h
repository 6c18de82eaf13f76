/* Whether what stands at an address now also stood there at a sample. See `struct turnover`. */
#pragma once

#include "runtime/hotspot/jvm.h"

extern const struct problem problem_turnover;
extern const struct problem problem_replaced_code;

/* Looks for new collections. */
void turnover_poll(struct jvm *jvm);

void turnover_note_reuse(struct jvm *jvm);

/* For a method, or for compiled code, that we first saw at `first_seen`. */
bool turnover_doubts(struct jvm *jvm, uint64_t sample_time, uint64_t first_seen, bool is_code);

/* Whether compiled code that ran at `time` cannot have been freed since. */
bool turnover_spares_code(const struct jvm *jvm, uint64_t time);

/*
 * The records of one process's JIT code, and of its addresses that have no name yet. It remembers
 * which locations the samples have used, so that news which comes late can correct them.
 */
#pragma once

#include "base/map.h"
#include "unwind/walk.h"

struct subject;

/* All zero is empty. */
struct code_locations {
    uint32_t segment;
    uint64_t last_sample_time;
    struct map uses;          /* by the address of a struct code */
    struct range_map unnamed; /* single addresses */
};

/* For a frame that is not in a binary, of a sample at `time`. */
uint32_t code_locations_find(struct subject *subject, const struct frame *frame, uint64_t time,
                             bool innermost);

/* The code has stood in the range since `time`: samples since then get its name. */
void code_locations_begin(struct subject *subject, const struct range *range, uint64_t time);
void code_locations_move(struct subject *subject, const struct range *range, uint64_t time);

/*
 * The code has not stood in the range since `time`: samples since then lose its name. They can get
 * another, unless `uncertain` says that nobody knows what stood there.
 */
void code_locations_end(struct subject *subject, const struct range *range, uint64_t time,
                        bool uncertain);

void code_locations_free(struct code_locations *locations);

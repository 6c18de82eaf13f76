/* Names without what changes from one run, or one build, to the next. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

/* Without addresses, hashes, pids and tier marks: two that agree in this are the same thing. */
ALLOCATES char *stable_text(const char *text);

/*
 * Without the counters by which a compiler tells its creatures apart, nor the start in
 * `libfoo.so+0xSTART`. Those go into `number`, which orders the names of one stem.
 */
ALLOCATES char *stable_stem(const char *name, uint64_t *number);

/* Whether the stem is that of code without a symbol. */
bool stable_stem_is_unnamed(const char *stem);

/* Text formats hold positions in names. Cuts " (FILE:LINE)" or " FILE:LINE:COLUMN" off the end. */
bool name_cut_position(char *name, const char **file, uint32_t *line, uint32_t *column);

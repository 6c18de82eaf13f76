/*
 * Only reading tells how long a pipe or a packed file is. What is read for that goes to a temporary
 * file without a name, from which the source then gives it again. So one that is too long costs no
 * memory.
 */
#pragma once

#include "base/source.h"

/* Up to so many bytes stay in memory. */
#define SOURCE_OVERFLOW_START (32 * MIB)

/*
 * How many bytes are left at least. It looks no further than just past `limit`, nor than the
 * temporary file takes. At most once for a source.
 */
uint64_t source_overflow_measure(struct source *source, uint64_t limit);

/* Adds the piece at `*position`, from 0, and moves on. False at the end, or with errno set. */
bool source_overflow_read(const struct source_overflow *overflow, uint64_t *position,
                          struct buffer *out);

/* It may be NULL. */
void source_overflow_free(struct source_overflow *overflow);

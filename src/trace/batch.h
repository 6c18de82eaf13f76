/*
 * Encoded records on their way to a chunk. Adding is cheap and does no I/O, so that one thread can
 * fill batches while another compresses and writes them. A batch decodes without any other.
 */
#pragma once

#include "trace/record.h"

struct batch;

struct batch *batch_new(void);
void batch_add(struct batch *batch, const struct record *record);

/* Before compression. */
size_t batch_size(const struct batch *batch);

void batch_free(struct batch *batch);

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

/* For the writer: a large batch is a row of parts, and each decodes without the others. */
struct batch_part {
    struct byte_span records;
    uint32_t segments; /* how many of the records are SEGMENT */
};

size_t batch_part_count(const struct batch *batch);
struct batch_part batch_part(const struct batch *batch, size_t index);

void batch_free(struct batch *batch);

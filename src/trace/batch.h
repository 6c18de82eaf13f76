/*
 * Encoded records on their way to a chunk. Adding is cheap and does no I/O, so that one thread can
 * fill batches while another compresses and writes them. A batch decodes without any other.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "trace/record.h"

struct batch;

struct batch *batch_new(void);
void batch_add(struct batch *batch, const struct record *record);

/* Before compression. */
size_t batch_size(const struct batch *batch);

/* For the writer: a large batch is a row of parts, and each decodes without the others. */
size_t batch_part_count(const struct batch *batch);
size_t batch_part_size(const struct batch *batch, size_t index);

/* A chunk's body before compression. All zero is empty. */
struct chunk_body {
    struct buffer bytes;
    VECTOR(size_t) column_ends;
    uint32_t segments; /* how many of the records are SEGMENT */
};

void batch_part_write(const struct batch *batch, size_t index, struct chunk_body *body);

void batch_free(struct batch *batch);

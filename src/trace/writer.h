/* Appends chunks to a recording. Whatever was written before a failure stays readable. */
#pragma once

#include "base/error.h"
#include "trace/batch.h"

struct trace_writer;

/* Writes the file header. The descriptor, which may be a pipe, stays the caller's. */
struct error *trace_writer_open(int descriptor, struct trace_writer **writer);

/* Writes the batches, in order, as one chunk (as several if they pass a chunk's limit). */
struct error *trace_writer_append(struct trace_writer *writer, struct batch *const *batches,
                                  size_t count);

/* The same in two steps, between which the size is known. Several packs may share one write. */
struct error *trace_writer_pack(struct trace_writer *writer, struct batch *const *batches,
                                size_t count);
size_t trace_writer_packed(const struct trace_writer *writer);
struct error *trace_writer_write(struct trace_writer *writer);

/* Goes on in another file, which has its header already. */
void trace_writer_switch(struct trace_writer *writer, int descriptor);
struct error *trace_write_header(int descriptor);

void trace_writer_free(struct trace_writer *writer);

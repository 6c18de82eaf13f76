/*
 * All the events of a log in the file's order, twice. A file is opened again for that, so it costs
 * no memory; what comes through a pipe is held.
 */
#pragma once

#include "base/source.h"
#include "import/mlpd/event.h"

/* Fill in `source`, after its header; the rest starts as zero. */
struct mlpd_stream {
    struct source *source;
    struct source *again;
    uint64_t start; /* the offset of the first buffer */
    uint64_t end;   /* of the first reading, since the file may grow */
    bool is_cut;
};

struct mlpd_visitor {
    void (*take)(void *context, const struct mlpd_event *event);
    void *context;
};

struct error *mlpd_stream_read(struct mlpd_stream *stream, struct mlpd_visitor visitor);
struct error *mlpd_stream_read_again(struct mlpd_stream *stream, struct mlpd_visitor visitor);
void mlpd_stream_close(struct mlpd_stream *stream);

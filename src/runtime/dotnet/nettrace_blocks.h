/* What is inside the blocks of a nettrace stream, and what one block leaves for the next. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "runtime/dotnet/nettrace.h"

struct nettrace_blocks {
    struct nettrace_sink sink;
    uint64_t frequency; /* ticks in a second */
    unsigned word_size;
    uint64_t lost;
    struct map event_ids;      /* of the runtime's own events, by metadata id; each one higher */
    struct map sequences;      /* the number of the next event, by thread */
    struct map stack_offsets;  /* into `stack_bytes`, by id; each one higher */
    struct buffer stack_bytes; /* each a size and that many bytes */
};

/* A type that is unknown is passed over. */
struct error *nettrace_blocks_read(struct nettrace_blocks *blocks, const char *type,
                                   struct cursor *in);

void nettrace_blocks_free(struct nettrace_blocks *blocks);

/*
 * EventPipe's stream, in versions 4 and 5 of the nettrace format, read as it arrives. It is a row
 * of blocks, each of events, of what their numbers mean, or of their stacks. Events are in order of
 * time only within one thread. No C library reads it.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/cursor.h"

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN_PROVIDER RUNTIME_PROVIDER "Rundown"

/* In the id of an event of RUNDOWN_PROVIDER's. */
#define RUNDOWN_EVENT 0x10000

/* Of one of those two. What it points to is valid during the call that it is given to. */
struct nettrace_event {
    uint32_t id;
    uint32_t tid;
    uint64_t time; /* in nanoseconds: the runtime counts the ticks of CLOCK_MONOTONIC */
    unsigned word_size;
    struct cursor payload;
    struct cursor stack; /* words, from the innermost frame outwards */
};

struct nettrace_sink {
    void (*take)(void *context, const struct nettrace_event *event);
    /* No event that follows is older than `time`. */
    void (*settle)(void *context, uint64_t time);
    void *context;
};

struct nettrace;

struct nettrace *nettrace_new(struct nettrace_sink sink);

/* Takes the next bytes, which may end anywhere. After an error it must not be fed again. */
struct error *nettrace_feed(struct nettrace *reader, const void *bytes, size_t size);

/* Whether the runtime has closed the stream in good order. */
bool nettrace_has_ended(const struct nettrace *reader);

/* How many events the runtime numbered and did not write. */
uint64_t nettrace_lost(const struct nettrace *reader);

void nettrace_free(struct nettrace *reader);

/* Reads a terminated UTF-16 string into `out`, in place of what that held, as UTF-8. */
char *nettrace_text(struct cursor *in, struct buffer *out);

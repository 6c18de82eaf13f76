/*
 * The bytes of a file or of standard input, front to back, perhaps converted on the way, with a
 * look ahead. After a failure there are no more bytes, and `source_check` tells why.
 */
#pragma once

#include "base/cursor.h"
#include "base/file.h"

/* For the formats that are held in memory whole. */
#define SOURCE_WHOLE_LIMIT (KIB * MIB)

#define SOURCE_READ_BYTES (256 * KIB)

struct source {
    /* Adds some bytes to `window`, or sets `is_drained` or `error`. */
    void (*fill)(struct source *source);
    void (*close)(struct source *source); /* or NULL */
    struct source *inner;                 /* whose bytes it converts, or NULL */
    char *name;                           /* for messages */
    int descriptor;                       /* of a source that converts nothing; otherwise -1 */
    struct buffer window;                 /* its first `used` bytes are done with */
    size_t used;
    uint64_t offset; /* of the next byte */
    bool is_drained;
    struct error *error;
    struct source_overflow *overflow; /* or NULL */
};

/* The path `-` is standard input. */
struct error *source_open(const char *path, struct source **source);

/* For a converter, which is `size` bytes and starts with its source. It takes `inner`. */
void *source_new_over(struct source *inner, size_t size, void (*fill)(struct source *source));

/* At least `size` bytes, unless the source ends before. They last until the next peek. */
struct cursor source_peek(struct source *source, size_t size);

/* Of the bytes that the last peek gave. */
void source_skip(struct source *source, size_t size);

/*
 * Whether it holds more than SOURCE_WHOLE_LIMIT, as far as can be told with little memory: see
 * source_overflow.h. It ends the last peek. At most once for a source.
 */
bool source_is_known_too_long(struct source *source);

/* Peeks at all that is left. */
struct error *source_peek_whole(struct source *source, struct cursor *bytes);

/* The failure so far, which the caller then owns; or NULL. */
struct error *source_check(struct source *source);

void source_close(struct source *source);

#include "import/gunzip.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b\x08"
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define STEP_BYTES (256 * KIB)

struct gunzip {
    struct source source;
    z_stream stream;
    uint64_t unpacked;
};

static bool starts_member(struct source *packed)
{
    struct cursor start = source_peek(packed, strlen(GZIP_MAGIC));
    return start.left >= strlen(GZIP_MAGIC) &&
           memcmp(start.at, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0;
}

static struct error *damage(const struct source *source, const char *cause)
{
    return error_with_fix(error_new("cannot unpack '%s' at byte %" PRIu64 ": %s", source->name,
                                    source->inner->offset, cause),
                          "Copy or download it again.");
}

/* `cat a.gz b.gz` is a gzip file too, and so is one that is padded with zeros. */
static void end_member(struct gunzip *gunzip)
{
    struct source *source = &gunzip->source;
    if (starts_member(source->inner)) {
        inflateReset(&gunzip->stream);
        return;
    }
    struct cursor rest = source_peek(source->inner, 1);
    if (cursor_u8(&rest))
        source->error = damage(source, "other data follows the packed data");
    source->is_drained = true;
}

static void unpack_step(struct gunzip *gunzip)
{
    struct source *source = &gunzip->source;
    z_stream *stream = &gunzip->stream;
    struct cursor packed = source_peek(source->inner, 1);
    stream->next_in = packed.at;
    stream->avail_in = MIN(packed.left, STEP_BYTES);
    stream->next_out = buffer_room(&source->window, STEP_BYTES);
    stream->avail_out = STEP_BYTES;
    int result = inflate(stream, Z_NO_FLUSH);
    source_skip(source->inner, stream->next_in - packed.at);
    source->window.size += STEP_BYTES - stream->avail_out;
    gunzip->unpacked += STEP_BYTES - stream->avail_out;
    if (result == Z_STREAM_END)
        end_member(gunzip);
    else if (result != Z_OK)
        source->error = damage(source, stream->msg ? stream->msg : GUNZIP_CUT_OFF);
}

static bool exceeds(const struct gunzip *gunzip, uint64_t allowance)
{
    return gunzip->unpacked > allowance + gunzip->source.inner->offset * GUNZIP_RATIO_LIMIT;
}

/* Parsing takes far longer than unpacking, so what looks like a bomb is held back until we know. */
static void fill(struct source *source)
{
    struct gunzip *gunzip = (struct gunzip *)source;
    size_t size_before = source->window.size;
    do
        unpack_step(gunzip);
    while (!source->error && !source->is_drained && exceeds(gunzip, 0) &&
           !exceeds(gunzip, GUNZIP_ALLOWANCE));
    if (source->error || !exceeds(gunzip, GUNZIP_ALLOWANCE))
        return;
    source->window.size = size_before;
    source->error = error_with_fix(
        error_new("'%s' unpacks to over %d times its size", source->name, GUNZIP_RATIO_LIMIT),
        "If you trust it, unpack it with gunzip first.");
}

static void close_stream(struct source *source)
{
    inflateEnd(&((struct gunzip *)source)->stream);
}

struct source *gunzip_if_packed(struct source *source)
{
    if (!starts_member(source))
        return source;
    struct gunzip *gunzip = source_new_over(source, sizeof *gunzip, fill);
    gunzip->source.close = close_stream;
    /* A failure here makes `inflate` fail. */
    inflateInit2(&gunzip->stream, GZIP_WINDOW_BITS);
    return &gunzip->source;
}

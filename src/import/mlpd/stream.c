#include "import/mlpd/stream.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"
#include "import/gunzip.h"

#define BUFFER_MAGIC 0x4d504c01
#define BUFFER_HEADER_BYTES 48
#define BUFFER_LIMIT (64 * MIB)

/* One reading. It takes the bytes from `source`, or else from `held`. */
struct pass {
    struct mlpd_stream *stream;
    struct mlpd_visitor visitor;
    struct source *source;
    struct cursor held;
    uint64_t offset;
    struct mlpd_event event;
};

static struct cursor peek(struct pass *pass, size_t size)
{
    struct cursor bytes = pass->source ? source_peek(pass->source, size) : pass->held;
    bytes.left = MIN(bytes.left, MIN(size, pass->stream->end - pass->offset));
    return bytes;
}

static void skip(struct pass *pass, size_t size)
{
    if (pass->source)
        source_skip(pass->source, size);
    else
        cursor_skip(&pass->held, size);
    pass->offset += size;
}

static struct error *damage(const struct pass *pass, uint64_t offset, const char *cause)
{
    const struct source *source = pass->stream->source;
    return error_with_fix(error_new("the Mono log '%s' is damaged at %sbyte %" PRIu64 ": %s",
                                    source->name, source->inner ? "unpacked " : "", offset, cause),
                          "Copy or record it again, or cut it off there with `head -c`.");
}

static struct error *read_events(struct pass *pass, struct mlpd_buffer *buffer, bool is_whole)
{
    uint64_t end = pass->offset + buffer->in.left;
    while (buffer->in.left) {
        uint64_t offset = end - buffer->in.left;
        bool is_known = mlpd_event_read(buffer, &pass->event);
        if (buffer->in.failed)
            return is_whole ? damage(pass, offset, "an event runs past its buffer") : NULL;
        if (!is_known)
            return damage(pass, offset, "an event is of no known type");
        pass->visitor.take(pass->visitor.context, &pass->event);
    }
    return NULL;
}

static struct error *read_buffer(struct pass *pass)
{
    struct cursor in = peek(pass, BUFFER_HEADER_BYTES);
    size_t header_size = in.left;
    uint32_t magic = cursor_u32(&in);
    uint32_t size = cursor_u32(&in);
    if (!in.failed && magic != BUFFER_MAGIC)
        return damage(pass, pass->offset, "no buffer starts here");
    if (size > BUFFER_LIMIT)
        return damage(pass, pass->offset, "a buffer is absurdly large");
    struct mlpd_buffer buffer;
    buffer.time = cursor_u64(&in);
    buffer.pointer_base = cursor_u64(&in);
    buffer.object_base = cursor_u64(&in);
    buffer.thread = cursor_u64(&in);
    buffer.method = cursor_u64(&in);
    skip(pass, header_size);
    buffer.in = peek(pass, size);
    size_t got = buffer.in.left;
    pass->stream->is_cut |= in.failed || got < size;
    TRY(read_events(pass, &buffer, got == size));
    skip(pass, got);
    return NULL;
}

/* A packed log that is cut off gives what it holds too. */
static struct error *check_source(struct mlpd_stream *stream, struct source *source)
{
    struct error *error = source_check(source);
    if (!error || !text_ends_with(error->cause, GUNZIP_CUT_OFF))
        return error;
    error_free(error);
    stream->is_cut = true;
    return NULL;
}

static struct error *read_pass(struct mlpd_stream *stream, struct source *source,
                               struct mlpd_visitor visitor)
{
    struct pass pass = {.stream = stream, .visitor = visitor, .offset = stream->start};
    if (stream->again)
        pass.source = source;
    else
        pass.held = source_peek(source, 0);
    struct error *error = NULL;
    while (!error && peek(&pass, 1).left)
        error = read_buffer(&pass);
    mlpd_event_free(&pass.event);
    stream->end = pass.offset;
    return error ? error : check_source(stream, source);
}

/* NULL unless its name still leads to the same regular file. */
static struct source *open_again(const struct source *source)
{
    while (source->inner)
        source = source->inner;
    struct stat ours;
    struct stat named;
    if (fstat(source->descriptor, &ours) != 0 || !S_ISREG(ours.st_mode) ||
        stat(source->name, &named) != 0 || ours.st_dev != named.st_dev ||
        ours.st_ino != named.st_ino)
        return NULL;
    struct source *again = NULL;
    error_free(source_open(source->name, &again));
    return again ? gunzip_if_packed(again) : NULL;
}

struct error *mlpd_stream_read(struct mlpd_stream *stream, struct mlpd_visitor visitor)
{
    struct source *source = stream->source;
    stream->start = source->offset;
    stream->end = UINT64_MAX;
    stream->again = open_again(source);
    if (!stream->again && (source_is_known_too_long(source) ||
                           source_peek(source, SOURCE_WHOLE_LIMIT + 1).left > SOURCE_WHOLE_LIMIT))
        return error_with_fix(error_new("'%s' holds more than %s, the limit for a piped Mono log",
                                        source->name, units_size(SOURCE_WHOLE_LIMIT).text),
                              "Name the file instead.");
    return read_pass(stream, source, visitor);
}

struct error *mlpd_stream_read_again(struct mlpd_stream *stream, struct mlpd_visitor visitor)
{
    struct source *again = stream->again;
    if (!again)
        return read_pass(stream, stream->source, visitor);
    size_t available = source_peek(again, stream->start).left;
    source_skip(again, MIN(available, stream->start));
    return read_pass(stream, again, visitor);
}

void mlpd_stream_close(struct mlpd_stream *stream)
{
    source_close(stream->again);
}

#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/chunk.h"
#include "trace/decoder.h"

#define READ_BYTES (64 * KIB)

struct trace_reader {
    char *name;
    int descriptor;
    int read_errno;
    bool drained;

    struct buffer window; /* read ahead; the first `used` bytes are done with */
    size_t used;
    uint64_t offset;        /* of the first unused byte, in the file */
    uint64_t chunk_offset;  /* of the chunk being decoded */
    uint64_t suspect_until; /* the end of the last chunk whose body was bad */

    struct buffer plain;
    struct decoder decoder;
    uint32_t segment;
    bool segment_lost;
    struct trace_health health;
};

static size_t available(const struct trace_reader *reader)
{
    return reader->window.size - reader->used;
}

/* The next `size` bytes, or NULL if the input ends before. */
static const uint8_t *peek(struct trace_reader *reader, size_t size)
{
    while (available(reader) < size && !reader->drained) {
        if (reader->used > available(reader)) {
            buffer_consume(&reader->window, reader->used);
            reader->used = 0;
        }
        ssize_t got =
            read(reader->descriptor, buffer_room(&reader->window, READ_BYTES), READ_BYTES);
        if (got < 0 && errno == EINTR)
            continue;
        reader->read_errno = got < 0 ? errno : 0;
        reader->drained = got <= 0;
        reader->window.size += MAX(got, 0);
    }
    return available(reader) < size ? NULL : reader->window.bytes + reader->used;
}

static void advance(struct trace_reader *reader, size_t size)
{
    reader->used += size;
    reader->offset += size;
}

static void note_damage(struct trace_reader *reader, uint64_t offset, uint64_t size)
{
    if (!reader->health.damaged_bytes)
        reader->health.first_damage = offset;
    reader->health.damaged_bytes += size;
}

static struct error *read_failure(const struct trace_reader *reader)
{
    if (!reader->read_errno)
        return NULL;
    return error_with_fix(error_from_errno(reader->read_errno, "cannot read '%s'", reader->name),
                          "Name a readable file that `jitsight record` wrote.");
}

static struct error *read_file_header(struct trace_reader *reader)
{
    const uint8_t *header = peek(reader, TRACE_HEADER_BYTES);
    TRY(read_failure(reader));
    if (!available(reader))
        return error_with_fix(error_new("'%s' is empty", reader->name),
                              "Make a recording with `jitsight record -- COMMAND`.");
    if (!header || memcmp(header, TRACE_MAGIC, TRACE_MAGIC_BYTES) != 0)
        return error_with_fix(error_new("'%s' is not a jitsight recording", reader->name),
                              "Name a file that `jitsight record` wrote.");
    struct cursor in = cursor_over(header + TRACE_MAGIC_BYTES, sizeof(uint32_t));
    uint32_t version = cursor_u32(&in);
    if (version > TRACE_VERSION)
        return error_with_fix(error_new("'%s' has format version %" PRIu32
                                        ", and this jitsight reads up to version %d",
                                        reader->name, version, TRACE_VERSION),
                              "Open it with a newer jitsight.");
    advance(reader, TRACE_HEADER_BYTES);
    return NULL;
}

bool trace_is_recording(const char *path)
{
    char magic[TRACE_MAGIC_BYTES];
    AUTO_CLOSE int descriptor = file_open_regular(-1, path, 0);
    return descriptor >= 0 && file_read_at(descriptor, 0, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, TRACE_MAGIC, sizeof magic) == 0;
}

struct error *trace_reader_open(const char *path, struct trace_reader **reader)
{
    bool piped = strcmp(path, "-") == 0;
    if (piped && isatty(STDIN_FILENO))
        return error_with_fix(error_new("standard input is a terminal"),
                              "Pipe a recording in, or name its file.");
    int descriptor =
        piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        struct error *error = error_from_errno(errno, "cannot open '%s'", path);
        return error_with_fix(error, "%s",
                              error->number == EACCES
                                  ? "Only its owner may read a recording: ask for a copy."
                                  : "Name a recording, or make one with `jitsight record`.");
    }
    struct trace_reader *opened = allocate_zeroed(1, sizeof *opened);
    opened->name = text_copy(piped ? "standard input" : path);
    opened->descriptor = descriptor;
    opened->health.cut_off = true;
    struct error *error = read_file_header(opened);
    if (error)
        trace_reader_free(opened);
    else
        *reader = opened;
    return error;
}

static bool unpack(struct trace_reader *reader, const struct chunk_header *header,
                   const uint8_t *body)
{
    if (!chunk_body_is_sound(header, body))
        return false;
    uint8_t *plain = buffer_room(&reader->plain, header->plain_size);
    if (ZSTD_decompress(plain, header->plain_size, body, header->stored_size) != header->plain_size)
        return false;
    decoder_start(&reader->decoder, plain, header->plain_size);
    reader->segment_lost = header->segment != reader->segment;
    reader->segment = header->segment;
    return true;
}

/*
 * Bytes may be missing from a bad chunk, so the next good one may start inside it. Looking there
 * only one level deep keeps the work linear in a file of nothing but headers.
 */
static void leave_bad_chunk(struct trace_reader *reader, size_t size)
{
    bool nested = reader->offset < reader->suspect_until;
    reader->suspect_until = reader->offset + size;
    advance(reader, nested ? size : 1);
}

static bool next_chunk(struct trace_reader *reader)
{
    uint64_t start = reader->offset;
    bool cut_in_chunk = false;
    struct chunk_header header;
    for (const uint8_t *bytes; (bytes = peek(reader, sizeof header));) {
        memcpy(&header, bytes, sizeof header);
        if (!chunk_header_is_sound(&header)) {
            advance(reader, 1);
            continue;
        }
        size_t size = sizeof header + header.stored_size;
        bytes = peek(reader, size);
        if (!bytes) {
            cut_in_chunk |= reader->offset == start;
            advance(reader, 1);
        } else if (unpack(reader, &header, bytes + sizeof header)) {
            note_damage(reader, start, reader->offset - start);
            reader->chunk_offset = reader->offset;
            advance(reader, size);
            return true;
        } else {
            leave_bad_chunk(reader, size);
        }
    }
    if (!cut_in_chunk && reader->offset > start)
        note_damage(reader, start, reader->offset + available(reader) - start);
    return false;
}

bool trace_reader_next(struct trace_reader *reader, struct record *record)
{
    while (!decoder_next(&reader->decoder, record)) {
        if (reader->decoder.in.failed)
            note_damage(reader, reader->chunk_offset, reader->offset - reader->chunk_offset);
        reader->decoder.in.failed = false;
        if (!next_chunk(reader))
            return false;
        if (reader->segment_lost) {
            *record = (struct record){.type = RECORD_SEGMENT};
            return true;
        }
    }
    reader->segment += record->type == RECORD_SEGMENT;
    if (record->type == RECORD_END)
        reader->health.cut_off = false;
    return true;
}

struct error *trace_reader_finish(const struct trace_reader *reader, struct trace_health *health)
{
    *health = reader->health;
    return read_failure(reader);
}

void trace_reader_free(struct trace_reader *reader)
{
    if (!reader)
        return;
    close(reader->descriptor);
    buffer_free(&reader->window);
    buffer_free(&reader->plain);
    decoder_free(&reader->decoder);
    free(reader->name);
    free(reader);
}

void trace_health_warn(const struct trace_health *health, const char *path)
{
    if (health->damaged_bytes)
        warn_user("warning: '%s' is damaged: skipped %" PRIu64
                  " bytes, the first at offset %" PRIu64 ". The rest is shown.",
                  path, health->damaged_bytes, health->first_damage);
    if (health->cut_off)
        warn_user("warning: '%s' is cut off, or still being written. What it holds is shown.",
                  path);
}

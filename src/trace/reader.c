#include "trace/reader.h"

#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/chunk.h"
#include "trace/decoder.h"

/*
 * A file may unpack to an allowance, and so much more for each of its bytes so far. Records are
 * limited apart from bytes, since one may take a single byte here and a hundred in a profile.
 */
#define FREE_PLAIN_BYTES (64 * MIB)
#define PLAIN_BYTES_PER_BYTE 1000
#define FREE_RECORDS 2000000
#define RECORDS_PER_BYTE 250
/* A deep recursion packs to nearly nothing. */
#define IDS_PER_RECORD 8

struct trace_reader {
    struct source *source;
    uint64_t chunk_offset;  /* of the chunk being decoded */
    uint64_t suspect_until; /* the end of the last chunk whose body was bad */

    struct buffer plain;
    struct decoder decoder;
    uint32_t segment;
    bool segment_lost;
    struct trace_health health;
    uint64_t plain_bytes;
    uint64_t records; /* with what their lists count for */
    bool is_bomb;
};

/* The next `size` bytes, or NULL if the input ends before. */
static const uint8_t *peek(struct trace_reader *reader, size_t size)
{
    struct cursor next = source_peek(reader->source, size);
    return cursor_bytes(&next, size);
}

static void note_damage(struct trace_reader *reader, uint64_t offset, uint64_t size)
{
    if (!reader->health.damaged_bytes)
        reader->health.first_damage = offset;
    reader->health.damaged_bytes += size;
}

static struct error *read_file_header(struct trace_reader *reader)
{
    const uint8_t *header = peek(reader, TRACE_HEADER_BYTES);
    TRY(source_check(reader->source));
    if (!source_peek(reader->source, 1).left)
        return error_with_fix(error_new("'%s' is empty", reader->source->name),
                              "Make a recording with `jitsight record -- COMMAND`.");
    if (!header || memcmp(header, TRACE_MAGIC, TRACE_MAGIC_BYTES) != 0)
        return error_with_fix(error_new("'%s' is not a jitsight recording", reader->source->name),
                              "Name a file that `jitsight record` wrote.");
    struct cursor in = cursor_over(header + TRACE_MAGIC_BYTES, sizeof(uint32_t));
    uint32_t version = cursor_u32(&in);
    if (version > TRACE_VERSION)
        return error_with_fix(error_new("'%s' has format version %" PRIu32
                                        ", and this jitsight reads up to version %d",
                                        reader->source->name, version, TRACE_VERSION),
                              "Open it with a newer jitsight.");
    source_skip(reader->source, TRACE_HEADER_BYTES);
    return NULL;
}

bool trace_is_recording(const char *path)
{
    char magic[TRACE_MAGIC_BYTES];
    AUTO_CLOSE int descriptor = file_open_regular(-1, path, 0);
    return descriptor >= 0 && file_read_at(descriptor, 0, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, TRACE_MAGIC, sizeof magic) == 0;
}

struct error *trace_reader_over(struct source *source, struct trace_reader **reader)
{
    struct trace_reader opened = {.source = source, .health.cut_off = true};
    TRY(read_file_header(&opened));
    *reader = allocate(sizeof opened);
    **reader = opened;
    return NULL;
}

static bool unpack(struct trace_reader *reader, const struct chunk_header *header,
                   const uint8_t *body)
{
    if (!chunk_body_is_sound(header, body))
        return false;
    reader->plain_bytes += header->plain_size;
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
    bool nested = reader->source->offset < reader->suspect_until;
    reader->suspect_until = reader->source->offset + size;
    source_skip(reader->source, nested ? size : 1);
}

bool trace_is_bomb(uint64_t read, uint64_t plain_bytes, uint64_t records)
{
    return plain_bytes > FREE_PLAIN_BYTES + read * PLAIN_BYTES_PER_BYTE ||
           records > FREE_RECORDS + read * RECORDS_PER_BYTE;
}

struct error *trace_bomb_error(const char *name, uint64_t chunk_offset)
{
    return error_with_fix(
        error_new("'%s' unpacks to far more than a recording of its size holds", name),
        "If jitsight wrote it, report that; `head -c %" PRIu64 "` gives a part that opens.",
        chunk_offset);
}

static bool stays_within_limits(struct trace_reader *reader)
{
    reader->is_bomb = trace_is_bomb(reader->source->offset, reader->plain_bytes, reader->records);
    return !reader->is_bomb;
}

static bool next_chunk(struct trace_reader *reader)
{
    uint64_t start = reader->source->offset;
    bool cut_in_chunk = false;
    struct chunk_header header;
    for (const uint8_t *bytes; (bytes = peek(reader, sizeof header));) {
        if (!stays_within_limits(reader))
            return false;
        memcpy(&header, bytes, sizeof header);
        if (!chunk_header_is_sound(&header)) {
            source_skip(reader->source, 1);
            continue;
        }
        size_t size = sizeof header + header.stored_size;
        bytes = peek(reader, size);
        if (!bytes) {
            cut_in_chunk |= reader->source->offset == start;
            source_skip(reader->source, 1);
        } else if (unpack(reader, &header, bytes + sizeof header)) {
            note_damage(reader, start, reader->source->offset - start);
            reader->chunk_offset = reader->source->offset;
            source_skip(reader->source, size);
            return true;
        } else {
            leave_bad_chunk(reader, size);
        }
    }
    if (!cut_in_chunk && reader->source->offset > start)
        note_damage(reader, start,
                    reader->source->offset + source_peek(reader->source, 1).left - start);
    return false;
}

static void count_record(struct trace_reader *reader)
{
    struct decoder *decoder = &reader->decoder;
    reader->records += 1 + decoder->scopes.count + decoder->ids.count / IDS_PER_RECORD;
    decoder->scopes.count = decoder->ids.count = 0;
}

bool trace_reader_next(struct trace_reader *reader, struct record *record)
{
    while (!decoder_next(&reader->decoder, record)) {
        if (reader->decoder.in.failed)
            note_damage(reader, reader->chunk_offset,
                        reader->source->offset - reader->chunk_offset);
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
    count_record(reader);
    return stays_within_limits(reader);
}

struct error *trace_reader_finish(const struct trace_reader *reader, struct trace_health *health)
{
    *health = reader->health;
    TRY(source_check(reader->source));
    return reader->is_bomb ? trace_bomb_error(reader->source->name, reader->chunk_offset) : NULL;
}

void trace_reader_free(struct trace_reader *reader)
{
    if (!reader)
        return;
    buffer_free(&reader->plain);
    decoder_free(&reader->decoder);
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

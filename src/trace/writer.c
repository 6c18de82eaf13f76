#include "trace/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "trace/chunk.h"

/* On deep Java-like stacks: 3% smaller than level 3. Level 15 gains 3% more in 7 times the time. */
#define COMPRESSION_LEVEL 6

/* A chunk is what damage can cost, so it is closed well before its limit. */
#define CHUNK_TARGET_BYTES (4 * MIB)

struct trace_writer {
    int descriptor;
    uint64_t size;
    uint32_t segments_written;
    uint32_t segments_pending;
    struct buffer pending;
    struct buffer packed;
    ZSTD_CCtx *compressor;
};

static struct error *write_bytes(int descriptor, const void *bytes, size_t size)
{
    if (!file_write_all(descriptor, bytes, size))
        return error_from_errno(errno, "cannot write the recording");
    return NULL;
}

struct error *trace_write_header(int descriptor)
{
    uint8_t header[TRACE_HEADER_BYTES] = TRACE_MAGIC;
    header[TRACE_MAGIC_BYTES] = TRACE_VERSION;
    return write_bytes(descriptor, header, sizeof header);
}

struct error *trace_writer_open(int descriptor, struct trace_writer **writer)
{
    TRY(trace_write_header(descriptor));
    struct trace_writer opened = {.descriptor = descriptor, .size = TRACE_HEADER_BYTES};
    opened.compressor = ZSTD_createCCtx();
    if (!opened.compressor)
        return error_from_errno(ENOMEM, "cannot start the compressor");
    *writer = bytes_copy(&opened, sizeof opened);
    return NULL;
}

static struct error *pack_chunk(struct trace_writer *writer)
{
    size_t plain_size = writer->pending.size;
    struct chunk_header header = {.plain_size = plain_size, .segment = writer->segments_written};
    writer->segments_written += writer->segments_pending;
    writer->segments_pending = 0;
    writer->pending.size = 0;
    if (plain_size > CHUNK_PLAIN_LIMIT)
        return error_new("a record of %zu bytes is too large for a recording", plain_size);

    size_t room = ZSTD_compressBound(plain_size);
    uint8_t *chunk = buffer_room(&writer->packed, sizeof header + room);
    size_t stored_size = ZSTD_compressCCtx(writer->compressor, chunk + sizeof header, room,
                                           writer->pending.bytes, plain_size, COMPRESSION_LEVEL);
    if (ZSTD_isError(stored_size))
        return error_new("cannot compress the recording: %s", ZSTD_getErrorName(stored_size));
    header.stored_size = stored_size;
    chunk_seal(&header, chunk + sizeof header);
    memcpy(chunk, &header, sizeof header);
    writer->packed.size += sizeof header + stored_size;
    return NULL;
}

struct error *trace_writer_pack(struct trace_writer *writer, struct batch *const *batches,
                                size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < batch_part_count(batches[i]); j++) {
            struct batch_part part = batch_part(batches[i], j);
            if (writer->pending.size &&
                writer->pending.size + part.records.size > CHUNK_TARGET_BYTES)
                TRY(pack_chunk(writer));
            buffer_add(&writer->pending, part.records.bytes, part.records.size);
            writer->segments_pending += part.segments;
        }
    }
    return writer->pending.size ? pack_chunk(writer) : NULL;
}

size_t trace_writer_packed(const struct trace_writer *writer)
{
    return writer->packed.size;
}

struct error *trace_writer_write(struct trace_writer *writer)
{
    size_t size = writer->packed.size;
    writer->packed.size = 0;
    TRY(write_bytes(writer->descriptor, writer->packed.bytes, size));
    writer->size += size;
    return NULL;
}

struct error *trace_writer_append(struct trace_writer *writer, struct batch *const *batches,
                                  size_t count)
{
    TRY(trace_writer_pack(writer, batches, count));
    return trace_writer_write(writer);
}

void trace_writer_switch(struct trace_writer *writer, int descriptor)
{
    writer->descriptor = descriptor;
}

uint64_t trace_writer_size(const struct trace_writer *writer)
{
    return writer->size;
}

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    ZSTD_freeCCtx(writer->compressor);
    buffer_free(&writer->pending);
    buffer_free(&writer->packed);
    free(writer);
}

#include "trace/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "trace/chunk.h"

/* On javac, about 5% smaller than level 3. Higher levels gain little, in much more time. */
#define COMPRESSION_LEVEL 6

/* A column of this size repays a zstd block, and so a Huffman table, of its own. */
#define OWN_BLOCK_BYTES 256
#define BLOCK_HEADER_BYTES 3

/* A chunk is what damage can cost, so it is closed well before its limit. */
#define CHUNK_TARGET_BYTES (4 * MIB)

struct trace_writer {
    int descriptor;
    uint32_t segments_written;
    struct chunk_body pending;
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
    struct trace_writer opened = {.descriptor = descriptor};
    opened.compressor = ZSTD_createCCtx();
    if (!opened.compressor)
        return error_from_errno(ENOMEM, "cannot start the compressor");
    *writer = bytes_copy(&opened, sizeof opened);
    return NULL;
}

/* The size of the frame, or zstd's error code. */
static size_t compress_body(ZSTD_CCtx *compressor, const struct chunk_body *body,
                            ZSTD_outBuffer out)
{
    ZSTD_inBuffer in = {.src = body->bytes.bytes};
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(compressor, body->bytes.size);
    vector_each (end, &body->column_ends) {
        if (*end - in.pos < OWN_BLOCK_BYTES)
            continue;
        in.size = *end;
        size_t result = ZSTD_compressStream2(compressor, &out, &in, ZSTD_e_flush);
        if (ZSTD_isError(result))
            return result;
    }
    in.size = body->bytes.size;
    size_t result = ZSTD_compressStream2(compressor, &out, &in, ZSTD_e_end);
    return ZSTD_isError(result) ? result : out.pos;
}

static struct error *pack_body(struct trace_writer *writer, const struct chunk_body *body)
{
    size_t plain_size = body->bytes.size;
    struct chunk_header header = {.plain_size = plain_size, .segment = writer->segments_written};
    if (plain_size > CHUNK_PLAIN_LIMIT)
        return error_new("a record of %zu bytes is too large for a recording", plain_size);

    size_t room = ZSTD_compressBound(plain_size) + body->column_ends.count * BLOCK_HEADER_BYTES;
    uint8_t *chunk = buffer_room(&writer->packed, sizeof header + room);
    size_t stored_size =
        compress_body(writer->compressor, body, (ZSTD_outBuffer){chunk + sizeof header, room, 0});
    if (ZSTD_isError(stored_size))
        return error_new("cannot compress the recording: %s", ZSTD_getErrorName(stored_size));
    header.stored_size = stored_size;
    chunk_seal(&header, chunk + sizeof header);
    memcpy(chunk, &header, sizeof header);
    writer->packed.size += sizeof header + stored_size;
    return NULL;
}

static struct error *pack_chunk(struct trace_writer *writer)
{
    struct chunk_body *body = &writer->pending;
    struct error *error = pack_body(writer, body);
    writer->segments_written += body->segments;
    body->segments = 0;
    body->bytes.size = body->column_ends.count = 0;
    return error;
}

struct error *trace_writer_pack(struct trace_writer *writer, struct batch *const *batches,
                                size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < batch_part_count(batches[i]); j++) {
            size_t pending = writer->pending.bytes.size;
            if (pending && pending + batch_part_size(batches[i], j) > CHUNK_TARGET_BYTES)
                TRY(pack_chunk(writer));
            batch_part_write(batches[i], j, &writer->pending);
        }
    }
    return writer->pending.bytes.size ? pack_chunk(writer) : NULL;
}

size_t trace_writer_packed(const struct trace_writer *writer)
{
    return writer->packed.size;
}

struct error *trace_writer_write(struct trace_writer *writer)
{
    size_t size = writer->packed.size;
    writer->packed.size = 0;
    return write_bytes(writer->descriptor, writer->packed.bytes, size);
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

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    ZSTD_freeCCtx(writer->compressor);
    buffer_free(&writer->pending.bytes);
    vector_free(&writer->pending.column_ends);
    buffer_free(&writer->packed);
    free(writer);
}

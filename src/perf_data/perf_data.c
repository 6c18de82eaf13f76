#include "perf_data/perf_data.h"

#include <inttypes.h>
#include <zstd.h>

#include "perf_data/replay.h"
#include "perf_data/rounds.h"
#include "perf_data/sections.h"

#define HEADER_BYTES sizeof(struct perf_event_header)
#define STEP_BYTES (256 * KIB)
/* A copy of a stack is mostly zeros, but nothing that perf writes packs better than this. */
#define FREE_UNPACKED_BYTES (64 * MIB)
#define UNPACKED_RATIO 5000

enum tool_record {
    TOOL_FIRST = 64,
    TOOL_TRACING_DATA = 66,
    TOOL_END_OF_ROUND = 68,
    TOOL_PROCESSOR_TRACE = 71,
    TOOL_PACKED = 81,
    TOOL_PACKED_AND_PADDED = 83,
    TOOL_LIMIT = 256,
};

struct reader {
    struct source *source;
    struct perf_header header;
    struct perf_extent extent;
    struct perf_rounds rounds;
    struct replay replay;
    ZSTD_DStream *unpacker; /* one stream runs through all the packed records */
    struct buffer unpacked; /* the start of a record whose rest is still packed */
    uint64_t unpacked_bytes;
    bool is_cut_off;
};

static struct error *read_header(struct cursor in, struct perf_event_header *header)
{
    cursor_copy(&in, header, sizeof *header);
    if (header->size < HEADER_BYTES || !header->type || header->type >= TOOL_LIMIT)
        return error_new("no record starts here");
    return NULL;
}

static struct error *take_record(struct reader *reader, uint32_t type, struct cursor record)
{
    if (type == TOOL_END_OF_ROUND) {
        perf_rounds_end_round(&reader->rounds);
        return NULL;
    }
    if (type >= TOOL_FIRST)
        return perf_header_read_record(&reader->header, record);
    const struct perf_source *source = perf_record_source(&reader->header, record);
    /* Where only samples have times, the order of the file is all that relates the rest to them. */
    bool is_timed = source && source->attributes.sample_id_all;
    perf_rounds_add(&reader->rounds, record,
                    is_timed ? perf_record_time(&source->attributes, record) : 0);
    return NULL;
}

static struct error *take_unpacked(struct reader *reader)
{
    struct cursor in = cursor_over(reader->unpacked.bytes, reader->unpacked.size);
    while (in.left >= HEADER_BYTES) {
        struct perf_event_header header = {0};
        TRY(read_header(in, &header));
        if (header.size > in.left)
            break;
        TRY(take_record(reader, header.type, cursor_take(&in, header.size)));
    }
    buffer_consume(&reader->unpacked, reader->unpacked.size - in.left);
    return NULL;
}

static struct error *unpack(struct reader *reader, struct cursor packed)
{
    if (!reader->unpacker && !(reader->unpacker = ZSTD_createDStream()))
        return error_new("there is no memory to unpack it");
    TRY(cursor_check(&packed, "a compressed record"));
    ZSTD_inBuffer in = {packed.at, packed.left, 0};
    ZSTD_outBuffer out;
    do {
        out = (ZSTD_outBuffer){buffer_room(&reader->unpacked, STEP_BYTES), STEP_BYTES, 0};
        size_t result = ZSTD_decompressStream(reader->unpacker, &out, &in);
        if (ZSTD_isError(result))
            return error_new("a record cannot be unpacked: %s", ZSTD_getErrorName(result));
        reader->unpacked.size += out.pos;
        reader->unpacked_bytes += out.pos;
        if (reader->unpacked_bytes > FREE_UNPACKED_BYTES + UNPACKED_RATIO * reader->source->offset)
            return error_new("it unpacks to more than %d times its size", UNPACKED_RATIO);
        TRY(take_unpacked(reader));
    } while (in.pos < in.size || out.pos == out.size);
    return NULL;
}

static void skip(struct reader *reader, uint64_t size)
{
    while (size && !reader->is_cut_off) {
        struct cursor in = source_peek(reader->source, MIN(size, STEP_BYTES));
        size_t step = MIN(size, in.left);
        source_skip(reader->source, step);
        reader->is_cut_off = step == 0;
        size -= step;
    }
}

static struct error *read_record(struct reader *reader, uint32_t type, struct cursor record)
{
    struct cursor body = record;
    cursor_skip(&body, HEADER_BYTES);
    uint64_t trailing_bytes = 0;
    if (type == TOOL_PACKED)
        TRY(unpack(reader, body));
    else if (type == TOOL_PACKED_AND_PADDED)
        TRY(unpack(reader, cursor_take(&body, cursor_u64(&body))));
    else if (type == TOOL_TRACING_DATA)
        trailing_bytes = cursor_u32(&body);
    else if (type == TOOL_PROCESSOR_TRACE)
        trailing_bytes = cursor_u64(&body);
    else
        TRY(take_record(reader, type, record));
    source_skip(reader->source, record.left);
    skip(reader, trailing_bytes);
    return NULL;
}

static struct error *read_records(struct reader *reader)
{
    struct source *source = reader->source;
    while (source->offset < reader->extent.records_end && !reader->replay.builder->error) {
        struct cursor in = source_peek(source, HEADER_BYTES);
        struct perf_event_header header = {.size = HEADER_BYTES};
        if (in.left >= HEADER_BYTES) {
            TRY(read_header(in, &header));
            in = source_peek(source, header.size);
        }
        if (in.left < header.size) {
            reader->is_cut_off |= in.left > 0;
            break;
        }
        TRY(read_record(reader, header.type, cursor_take(&in, header.size)));
    }
    return NULL;
}

static void warn_of_end(struct reader *reader)
{
    bool is_cut_off = reader->is_cut_off || reader->unpacked.size;
    if (!is_cut_off && !reader->extent.is_unfinished)
        return;
    AUTO_FREE char *cause =
        text_format("'%s' is cut off at byte %" PRIu64 ", so its last samples or its build ids "
                    "are missing",
                    reader->source->name, reader->source->offset);
    replay_warn(&reader->replay, cause, "Let perf finish, or stop it with Ctrl-C.");
}

static struct error *explain(const struct source *source, struct error *error)
{
    if (error && !error->fix)
        error = error_with_fix(error, "Copy it again, or see whether `perf script` can read it.");
    return error_with_context(error, "cannot read '%s' as a perf.data at byte %" PRIu64,
                              source->name, source->offset);
}

static struct error *read_perf_data(struct source *source, struct builder *builder)
{
    struct reader reader = {.source = source};
    reader.rounds = (struct perf_rounds){.take = replay_take, .context = &reader.replay};
    replay_init(&reader.replay, &reader.header, builder);
    struct error *error = perf_sections_read(source, &reader.header, &reader.extent);
    if (!error)
        error = read_records(&reader);
    if (!error && !reader.header.sources.count)
        error = error_new("it describes no event");
    perf_rounds_finish(&reader.rounds);
    if (!error) {
        warn_of_end(&reader);
        replay_finish(&reader.replay);
    }
    replay_free(&reader.replay);
    ZSTD_freeDStream(reader.unpacker);
    buffer_free(&reader.unpacked);
    perf_header_free(&reader.header);
    return explain(source, error);
}

const struct importer perf_data_importer = {false, perf_sections_recognise, read_perf_data};

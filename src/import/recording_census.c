#include "import/recording_census.h"

#include <zstd.h>

#include "base/source_ahead.h"
#include "profile/profile.h"
#include "trace/batch_layout.h"
#include "trace/chunk.h"
#include "trace/reader.h"

/* Of a STACK record. */
#define LENGTHS_COLUMN 2
#define LOCATIONS_COLUMN 3

/* A run of one type would otherwise wait on a single counter. */
#define LANES 4

struct census {
    uint64_t records[LANES][UINT8_MAX + 1];
    uint64_t all_records;
    uint64_t stacks; /* of this segment */
    uint32_t segment;
    struct buffer plain;
};

static uint64_t count_of(const struct census *census, enum record_type type)
{
    uint64_t count = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        count += census->records[lane][type];
    return count;
}

static void count_batch(struct census *census, struct cursor *in)
{
    struct cursor types = batch_take_types(in);
    struct cursor columns[LOCATIONS_COLUMN + 1] = {0};
    for (struct batch_column column; batch_take_column(in, &column);) {
        if (column.type == RECORD_STACK && column.number < COUNT_OF(columns))
            columns[column.number] = column.bytes;
    }
    if (in->failed || !types.left) {
        cursor_fail(in);
        return;
    }
    census->all_records += types.left;
    uint64_t done = count_of(census, RECORD_STACK);
    for (size_t i = 0; i < types.left; i++)
        census->records[i % LANES][types.at[i]]++;
    uint64_t stacks = 0;
    for (uint64_t left = count_of(census, RECORD_STACK) - done;
         left && columns[LENGTHS_COLUMN].left; left--)
        stacks += cursor_varint(&columns[LENGTHS_COLUMN]);
    census->stacks += MIN(stacks, columns[LOCATIONS_COLUMN].left);
    if (memchr(types.at, RECORD_SEGMENT, types.left))
        census->stacks = 0;
}

static struct error *count_chunk(struct census *census, const struct chunk_header *header,
                                 const uint8_t *body)
{
    uint8_t *plain = buffer_room(&census->plain, header->plain_size);
    if (!chunk_body_is_sound(header, body) ||
        ZSTD_decompress(plain, header->plain_size, body, header->stored_size) != header->plain_size)
        return NULL;
    if (header->segment != census->segment)
        census->stacks = 0;
    uint64_t segments_before = count_of(census, RECORD_SEGMENT);
    for (struct cursor in = cursor_over(plain, header->plain_size);
         in.left && census->stacks <= PROFILE_STACK_LIMIT;)
        count_batch(census, &in);
    census->segment = header->segment + count_of(census, RECORD_SEGMENT) - segments_before;
    if (count_of(census, RECORD_SAMPLE) > PROFILE_SAMPLE_LIMIT)
        return profile_too_large("samples", PROFILE_SAMPLE_LIMIT);
    if (count_of(census, RECORD_MARKER) + count_of(census, RECORD_COUNTER) > PROFILE_MARKER_LIMIT)
        return profile_too_large("markers and counter values", PROFILE_MARKER_LIMIT);
    if (census->stacks > PROFILE_STACK_LIMIT)
        return profile_too_large("distinct stacks", PROFILE_STACK_LIMIT);
    return NULL;
}

/* Gives the body, or NULL at the end or at damage. */
static const uint8_t *next_chunk(struct source *source, struct chunk_header *header)
{
    struct cursor in = source_peek(source, sizeof *header);
    cursor_copy(&in, header, sizeof *header);
    if (in.failed || !chunk_header_is_sound(header))
        return NULL;
    source_skip(source, sizeof *header);
    in = source_peek(source, header->stored_size);
    source_skip(source, MIN(in.left, header->stored_size));
    return cursor_bytes(&in, header->stored_size);
}

struct sizes {
    uint64_t plain;
    bool may_be_bomb;
};

/* Without a census it only adds up the sizes. */
static struct error *walk_chunks(struct source *source, struct census *census, struct sizes *sizes)
{
    CLEANUP(source_close_at) struct source *ahead = source_ahead(source);
    struct trace_reader *reader;
    TRY(trace_reader_over(ahead, &reader));
    trace_reader_free(reader);
    *sizes = (struct sizes){0};
    struct chunk_header header = {0};
    for (const uint8_t *body; (body = next_chunk(ahead, &header));) {
        sizes->plain += header.plain_size;
        /* Whatever counts as a record takes a byte at least. */
        sizes->may_be_bomb |= trace_is_bomb(ahead->offset, sizes->plain, sizes->plain);
        if (trace_is_bomb(ahead->offset, sizes->plain, 0))
            break;
        if (!census)
            continue;
        TRY(count_chunk(census, &header, body));
        if (trace_is_bomb(ahead->offset, sizes->plain, census->all_records))
            return trace_bomb_error(source->name,
                                    ahead->offset - header.stored_size - sizeof header);
    }
    return NULL;
}

/* The reader's own limits, with no profile that grows on the way to them. */
static struct error *read_without_loading(struct source *source)
{
    CLEANUP(source_close_at) struct source *ahead = source_ahead(source);
    struct trace_reader *reader;
    TRY(trace_reader_over(ahead, &reader));
    for (struct record record; trace_reader_next(reader, &record);)
        continue;
    struct trace_health health;
    struct error *error = trace_reader_finish(reader, &health);
    trace_reader_free(reader);
    return error;
}

struct error *recording_census_check(struct source *source)
{
    struct sizes sizes;
    TRY(walk_chunks(source, NULL, &sizes));
    /* That is the lowest of the limits, and whatever they count takes a byte at least. */
    if (sizes.plain > PROFILE_STACK_LIMIT) {
        struct census census = {0};
        struct error *error = walk_chunks(source, &census, &sizes);
        buffer_free(&census.plain);
        TRY(error);
    }
    return sizes.may_be_bomb ? read_without_loading(source) : NULL;
}

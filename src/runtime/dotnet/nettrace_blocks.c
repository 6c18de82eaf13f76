#include "runtime/dotnet/nettrace_blocks.h"

#include "base/capped.h"
#include "base/clock.h"
#include "base/file.h"

#define HEADERS_ARE_COMPRESSED 1
#define GUID_BYTES 16
#define TABLE_LIMIT (1 << 20)
/* The runtime starts afresh after every 10 MiB of events. */
#define STACK_BYTES_LIMIT (64 * MIB)

/* Which fields of an event's header differ from those of the one before. */
enum header_flag {
    HAS_METADATA_ID = 1,
    HAS_WRITER = 2,
    HAS_THREAD = 4,
    HAS_STACK_ID = 8,
    HAS_ACTIVITY = 16,
    HAS_RELATED_ACTIVITY = 32,
    IS_SORTED = 64,
    HAS_PAYLOAD_SIZE = 128,
};

struct header {
    uint8_t flags;
    uint32_t metadata_id;
    uint32_t sequence;
    uint64_t writer; /* the thread that numbers the event */
    uint64_t thread; /* the one that it is about */
    uint32_t stack_id;
    uint64_t ticks;
    uint32_t payload_size;
};

static uint64_t time_of(const struct nettrace_blocks *blocks, uint64_t ticks)
{
    return sum_capped(product_capped(ticks / blocks->frequency, SECOND),
                      ticks % blocks->frequency * SECOND / blocks->frequency);
}

static void read_header(struct cursor *in, struct header *header)
{
    uint8_t flags = header->flags = cursor_u8(in);
    if (flags & HAS_METADATA_ID)
        header->metadata_id = cursor_varint(in);
    if (flags & HAS_WRITER) {
        header->sequence += cursor_varint(in);
        header->writer = cursor_varint(in);
        cursor_varint(in);
    }
    header->sequence += header->metadata_id != 0;
    if (flags & HAS_THREAD)
        header->thread = cursor_varint(in);
    if (flags & HAS_STACK_ID)
        header->stack_id = cursor_varint(in);
    header->ticks += cursor_varint(in);
    cursor_skip(in, flags & HAS_ACTIVITY ? GUID_BYTES : 0);
    cursor_skip(in, flags & HAS_RELATED_ACTIVITY ? GUID_BYTES : 0);
    if (flags & HAS_PAYLOAD_SIZE)
        header->payload_size = cursor_varint(in);
}

/* How far `number` is beyond what the thread's next event should have; negative if behind it. */
static int32_t sequence_gap(const struct nettrace_blocks *blocks, uint64_t thread, uint32_t number)
{
    uint64_t expected = map_get(&blocks->sequences, thread);
    return (int32_t)(number - (expected ? (uint32_t)expected : 1));
}

static struct error *count_lost(struct nettrace_blocks *blocks, uint64_t thread, uint32_t lost,
                                uint32_t last)
{
    if (blocks->sequences.count >= TABLE_LIMIT)
        return error_new("it has too many threads");
    blocks->lost = sum_capped(blocks->lost, lost);
    map_put(&blocks->sequences, thread, (uint64_t)last + 1);
    return NULL;
}

static struct cursor find_stack(const struct nettrace_blocks *blocks, uint32_t id)
{
    uint64_t offset = map_get(&blocks->stack_offsets, id);
    if (!offset)
        return (struct cursor){0};
    struct cursor in = cursor_over(blocks->stack_bytes.bytes, blocks->stack_bytes.size);
    cursor_skip(&in, offset - 1);
    return cursor_take(&in, cursor_u32(&in));
}

static struct error *take_event(struct nettrace_blocks *blocks, const struct header *header,
                                struct cursor *payload)
{
    /* Numbers that go back are those of a new thread with an old id. */
    int32_t gap = sequence_gap(blocks, header->writer, header->sequence);
    uint32_t lost = gap >= 0 ? (uint32_t)gap : MAX(header->sequence, 1) - 1;
    TRY(count_lost(blocks, header->writer, lost, header->sequence));
    uint64_t time = time_of(blocks, header->ticks);
    if (header->flags & IS_SORTED)
        blocks->sink.settle(blocks->sink.context, time);
    uint64_t id = map_get(&blocks->event_ids, header->metadata_id);
    if (!id)
        return NULL;
    struct nettrace_event event = {.id = id - 1,
                                   .tid = header->thread,
                                   .time = time,
                                   .word_size = blocks->word_size,
                                   .payload = *payload,
                                   .stack = find_stack(blocks, header->stack_id)};
    blocks->sink.take(blocks->sink.context, &event);
    return NULL;
}

static struct error *take_metadata(struct nettrace_blocks *blocks, const struct header *header,
                                   struct cursor *payload)
{
    (void)header;
    CLEANUP(buffer_free) struct buffer provider = {0};
    uint32_t metadata_id = cursor_u32(payload);
    const char *name = nettrace_text(payload, &provider);
    bool is_rundown = strcmp(name, RUNDOWN_PROVIDER) == 0;
    uint64_t event_id = cursor_u32(payload);
    bool is_wanted =
        event_id < RUNDOWN_EVENT && (is_rundown || strcmp(name, RUNTIME_PROVIDER) == 0);
    TRY(cursor_check(payload, "the description of an event"));
    if (blocks->event_ids.count >= TABLE_LIMIT)
        return error_new("it has too many kinds of event");
    if (is_wanted)
        map_put(&blocks->event_ids, metadata_id, event_id + (is_rundown ? RUNDOWN_EVENT : 0) + 1);
    return NULL;
}

static struct error *read_events(struct nettrace_blocks *blocks, struct cursor *in,
                                 struct error *(*take)(struct nettrace_blocks *blocks,
                                                       const struct header *header,
                                                       struct cursor *payload))
{
    uint64_t header_size = cursor_u16(in);
    uint16_t flags = cursor_u16(in);
    cursor_skip(in, header_size - 2 * sizeof(uint16_t));
    TRY(cursor_check(in, "a block of events"));
    if (!(flags & HEADERS_ARE_COMPRESSED))
        return error_new("its events are not compressed, as the runtime's are");
    for (struct header header = {0}; in->left;) {
        read_header(in, &header);
        struct cursor payload = cursor_take(in, header.payload_size);
        TRY(cursor_check(in, "an event"));
        TRY(take(blocks, &header, &payload));
    }
    return NULL;
}

static struct error *read_stacks(struct nettrace_blocks *blocks, struct cursor *in)
{
    uint32_t id = cursor_u32(in);
    for (uint32_t count = cursor_u32(in); count; count--) {
        const uint8_t *start = in->at;
        cursor_skip(in, cursor_u32(in));
        if (in->failed)
            break;
        if (blocks->stack_bytes.size > STACK_BYTES_LIMIT ||
            blocks->stack_offsets.count >= TABLE_LIMIT)
            return error_new("it has too many stacks");
        map_put(&blocks->stack_offsets, id++, blocks->stack_bytes.size + 1);
        buffer_add(&blocks->stack_bytes, start, in->at - start);
    }
    return cursor_check(in, "a block of stacks");
}

/* It says how far each thread has counted, and ends the life of all stacks. */
static struct error *read_sequence_point(struct nettrace_blocks *blocks, struct cursor *in)
{
    uint64_t ticks = cursor_u64(in);
    for (uint32_t count = cursor_u32(in); count && !in->failed; count--) {
        uint64_t thread = cursor_u64(in);
        uint32_t last = cursor_u32(in);
        int32_t gap = sequence_gap(blocks, thread, last + 1);
        if (gap > 0 && !in->failed)
            TRY(count_lost(blocks, thread, gap, last));
    }
    TRY(cursor_check(in, "a sequence point"));
    map_free(&blocks->stack_offsets);
    blocks->stack_bytes.size = 0;
    blocks->sink.settle(blocks->sink.context, time_of(blocks, ticks));
    return NULL;
}

struct error *nettrace_blocks_read(struct nettrace_blocks *blocks, const char *type,
                                   struct cursor *in)
{
    if (strcmp(type, "EventBlock") == 0)
        return read_events(blocks, in, take_event);
    if (strcmp(type, "MetadataBlock") == 0)
        return read_events(blocks, in, take_metadata);
    if (strcmp(type, "StackBlock") == 0)
        return read_stacks(blocks, in);
    return strcmp(type, "SPBlock") == 0 ? read_sequence_point(blocks, in) : NULL;
}

void nettrace_blocks_free(struct nettrace_blocks *blocks)
{
    map_free(&blocks->event_ids);
    map_free(&blocks->sequences);
    map_free(&blocks->stack_offsets);
    buffer_free(&blocks->stack_bytes);
}

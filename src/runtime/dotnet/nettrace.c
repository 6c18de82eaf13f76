#include "runtime/dotnet/nettrace.h"

#include "base/file.h"
#include "base/utf16.h"
#include "runtime/dotnet/nettrace_blocks.h"

#define MAGIC "Nettrace\x14\0\0\0!FastSerialization.1"
#define NEWEST_TRACE_VERSION 5
#define NEWEST_BLOCK_VERSION 2
#define TYPE_NAME_LIMIT 64
/* The runtime's are 100 KiB. */
#define BLOCK_LIMIT (4 * MIB)
#define BLOCK_ALIGNMENT 4
#define DATE_AND_TICKS_BYTES 24
#define PID_PROCESSORS_RATE_BYTES 12
/* Keeps the conversion of ticks within 64 bits. */
#define FREQUENCY_LIMIT UINT64_C(10000000000)

enum tag {
    TAG_NULL = 1,
    TAG_BEGIN = 5,
    TAG_END = 6
};

enum stage {
    STAGE_MAGIC,
    STAGE_TRACE,
    STAGE_BLOCKS,
    STAGE_ENDED
};

struct nettrace {
    enum stage stage;
    struct buffer pending; /* the start of an object that is not whole yet */
    uint64_t offset;       /* of that object, in the stream */
    struct nettrace_blocks blocks;
};

struct object_type {
    uint32_t oldest_reader;
    char name[TYPE_NAME_LIMIT + 1];
};

struct nettrace *nettrace_new(struct nettrace_sink sink)
{
    struct nettrace *reader = allocate_zeroed(1, sizeof *reader);
    reader->blocks.sink = sink;
    return reader;
}

/* In this file a cursor that fails is no error: the rest of the object has yet to come. */
static struct error *expect_tag(struct cursor *in, enum tag tag)
{
    return cursor_u8(in) == tag || in->failed ? NULL : error_new("an object is out of shape");
}

static struct error *read_magic(struct nettrace *reader, struct cursor *in)
{
    const uint8_t *magic = cursor_bytes(in, sizeof MAGIC - 1);
    if (!magic)
        return NULL;
    reader->stage = STAGE_TRACE;
    return memcmp(magic, MAGIC, sizeof MAGIC - 1) == 0
               ? NULL
               : error_new("it is not in version 4 or 5 of the nettrace format");
}

static struct error *read_type(struct cursor *in, struct object_type *type)
{
    TRY(expect_tag(in, TAG_BEGIN));
    TRY(expect_tag(in, TAG_BEGIN));
    TRY(expect_tag(in, TAG_NULL));
    cursor_u32(in);
    type->oldest_reader = cursor_u32(in);
    uint32_t length = cursor_u32(in);
    if (length > TYPE_NAME_LIMIT)
        return error_new("the name of an object's type is too long");
    const uint8_t *name = cursor_bytes(in, length);
    if (name)
        memcpy(type->name, name, length);
    return expect_tag(in, TAG_END);
}

static struct error *read_trace(struct nettrace *reader, struct cursor *in)
{
    struct object_type type = {0};
    TRY(read_type(in, &type));
    if (!in->failed && strcmp(type.name, "Trace") != 0)
        return error_new("its header is missing");
    if (type.oldest_reader > NEWEST_TRACE_VERSION)
        return error_new("it is in version %u of the nettrace format", type.oldest_reader);
    cursor_skip(in, DATE_AND_TICKS_BYTES);
    uint64_t frequency = cursor_u64(in);
    uint32_t word_size = cursor_u32(in);
    cursor_skip(in, PID_PROCESSORS_RATE_BYTES);
    TRY(expect_tag(in, TAG_END));
    if (in->failed)
        return NULL;
    if (!frequency || frequency > FREQUENCY_LIMIT ||
        (word_size != sizeof(uint32_t) && word_size != sizeof(uint64_t)))
        return error_new("its header makes no sense");
    reader->blocks.frequency = frequency;
    reader->blocks.word_size = word_size;
    reader->stage = STAGE_BLOCKS;
    return NULL;
}

static struct error *read_block(struct nettrace *reader, struct cursor *in)
{
    const uint8_t *start = in->at;
    if (*start == TAG_NULL) {
        cursor_u8(in);
        reader->stage = STAGE_ENDED;
        return NULL;
    }
    struct object_type type = {0};
    TRY(read_type(in, &type));
    uint32_t size = cursor_u32(in);
    if (type.oldest_reader > NEWEST_BLOCK_VERSION)
        return error_new("a block is of version %u", type.oldest_reader);
    if (size > BLOCK_LIMIT)
        return error_new("a block is too large");
    cursor_skip(in, -(reader->offset + (in->at - start)) % BLOCK_ALIGNMENT);
    struct cursor block = cursor_take(in, size);
    TRY(expect_tag(in, TAG_END));
    return in->failed ? NULL : nettrace_blocks_read(&reader->blocks, type.name, &block);
}

static struct error *read_object(struct nettrace *reader, struct cursor *in)
{
    switch (reader->stage) {
    case STAGE_MAGIC:
        return read_magic(reader, in);
    case STAGE_TRACE:
        return read_trace(reader, in);
    case STAGE_BLOCKS:
        return read_block(reader, in);
    default:
        return error_new("it goes on after its end");
    }
}

struct error *nettrace_feed(struct nettrace *reader, const void *bytes, size_t size)
{
    buffer_add(&reader->pending, bytes, size);
    struct cursor rest = cursor_over(reader->pending.bytes, reader->pending.size);
    while (rest.left) {
        struct cursor in = rest;
        TRY(read_object(reader, &in));
        if (in.failed)
            break;
        reader->offset += rest.left - in.left;
        rest = in;
    }
    if (rest.left < reader->pending.size)
        buffer_consume(&reader->pending, reader->pending.size - rest.left);
    return NULL;
}

bool nettrace_has_ended(const struct nettrace *reader)
{
    return reader->stage == STAGE_ENDED;
}

uint64_t nettrace_lost(const struct nettrace *reader)
{
    return reader->blocks.lost;
}

void nettrace_free(struct nettrace *reader)
{
    nettrace_blocks_free(&reader->blocks);
    buffer_free(&reader->pending);
    free(reader);
}

char *nettrace_text(struct cursor *in, struct buffer *out)
{
    out->size = 0;
    for (uint16_t unit; (unit = cursor_u16(in));) {
        struct cursor ahead = *in;
        if (utf16_add_character(out, unit, cursor_u16(&ahead)) == 2)
            *in = ahead;
    }
    return buffer_text(out);
}

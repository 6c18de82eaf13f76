#include "jit/jitdump.h"

#include <elf.h>
#include <inttypes.h>

#define NEWEST_VERSION 2
#define FLAG_ARCH_TIMESTAMP 1
#define HEADER_BYTES 40
#define RECORD_HEADER_BYTES 16
#define RECORD_ALIGNMENT 8
#define WAITING_TABLE_LIMIT 100000
#define EH_FRAME_ALIGNMENT 8

enum jitdump_record {
    JITDUMP_LOAD = 0,
    JITDUMP_MOVE = 1,
    JITDUMP_LINES = 2,
    JITDUMP_UNWIND = 4,
};

/* Like read_record, returns the size of what it has dealt with, which may not all be here; or 0. */
static uint64_t read_header(struct jitdump_reader *reader, struct cursor in)
{
    uint32_t magic = cursor_u32(&in);
    uint32_t version = cursor_u32(&in);
    uint32_t size = cursor_u32(&in);
    uint32_t machine = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint32_t)); /* padding */
    uint32_t pid = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint64_t)); /* a time, by a clock that differs from JIT to JIT */
    uint64_t flags = cursor_u64(&in);
    if (in.failed)
        return 0;

    if (magic == __builtin_bswap32(JITDUMP_MAGIC))
        reader->failure = error_new("it is a big-endian jitdump");
    else if (magic != JITDUMP_MAGIC || size < HEADER_BYTES)
        reader->failure = error_new("it does not start with a jitdump's header");
    else if (version == 0 || version > NEWEST_VERSION)
        reader->failure = error_new("it is a jitdump of unknown version %" PRIu32, version);
    if (reader->failure)
        return 0;
    reader->has_header = true;
    reader->uses_tsc = flags & FLAG_ARCH_TIMESTAMP;
    reader->pid = pid;
    reader->machine = machine;
    reader->word_size = machine == EM_386 ? 4 : 8;
    return size;
}

static bool is_code_range(uint64_t address, uint64_t size)
{
    return size <= CODE_SIZE_LIMIT && size <= UINT64_MAX - address;
}

static void drop_line_table(struct jitdump_reader *reader, uint64_t address)
{
    AUTO_FREE struct buffer *table = map_get_pointer(&reader->line_tables, address);
    if (!table)
        return;
    map_remove(&reader->line_tables, address);
    reader->line_table_bytes -= table->size;
    buffer_free(table);
}

/* A JIT may write the tables of a whole module before the first of its loads. */
static bool keep_line_table(struct jitdump_reader *reader, struct cursor in)
{
    uint64_t address = cursor_u64(&in);
    drop_line_table(reader, address);
    if (!in.left || reader->line_table_bytes + in.left > JITDUMP_RECORD_LIMIT ||
        reader->line_tables.count >= WAITING_TABLE_LIMIT)
        return false;
    struct buffer *table = allocate_zeroed(1, sizeof *table);
    buffer_add(table, in.at, in.left);
    reader->line_table_bytes += table->size;
    map_put_pointer(&reader->line_tables, address, table);
    return true;
}

static void attach_lines(struct jitdump_reader *reader, struct code *code)
{
    const struct buffer *table = map_get_pointer(&reader->line_tables, code->address);
    if (!table)
        return;
    reader->bad_line_tables +=
        !jitdump_read_lines(cursor_over(table->bytes, table->size), &reader->line_shift, code);
    drop_line_table(reader, code->address);
}

/*
 * The data are `.eh_frame` and then `.eh_frame_hdr`, written as if they followed the code, which is
 * where `perf inject` puts them. A table that does not then describe this code is relative to some
 * place that the dump does not tell.
 */
static void attach_unwind(struct jitdump_reader *reader, struct code *code)
{
    struct cursor in = cursor_over(reader->unwind.bytes, reader->unwind.size);
    uint64_t size = cursor_u64(&in);
    uint64_t header_size = cursor_u64(&in);
    cursor_skip(&in, sizeof(uint64_t)); /* how much of it is mapped */
    const uint8_t *bytes = cursor_bytes(&in, size);
    if (in.failed || header_size >= size)
        return;

    uint64_t padded = (code->size + EH_FRAME_ALIGNMENT - 1) & ~(EH_FRAME_ALIGNMENT - 1U);
    struct cfi_table *table = cfi_table_from_eh_frame(bytes, size - header_size,
                                                      code->address + padded, reader->word_size);
    struct cfi_row row;
    if (cfi_table_find(table, code->address, &row) && row.function_start == code->address)
        code->unwind = table;
    else
        cfi_table_free(table);
}

/* Julia announces some code before it has copied it into place. */
static bool is_unwritten(const uint8_t *bytes, size_t size)
{
    return !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool read_load(struct jitdump_reader *reader, struct cursor in, uint64_t time,
                      const struct code_sink *sink)
{
    struct code_event event = {.kind = CODE_LOADED, .time = time};
    cursor_skip(&in, sizeof(uint32_t)); /* pid */
    event.tid = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint64_t)); /* the address again, or 0 */
    event.address = cursor_u64(&in);
    event.size = cursor_u64(&in);
    cursor_skip(&in, sizeof(uint64_t)); /* a serial number */
    const char *label = cursor_text(&in);
    if (in.failed || !is_code_range(event.address, event.size))
        return false;
    if (!event.size)
        return true;

    if (!*label)
        label = "(anonymous)";
    event.code = code_new(event.address, event.size, label, strlen(label));
    /* With more than padding to spare, the name had a zero byte inside it. */
    if (in.left >= event.size && in.left - event.size < RECORD_ALIGNMENT &&
        !is_unwritten(in.at, event.size))
        event.code->bytes = bytes_copy(in.at, event.size);
    attach_lines(reader, event.code);
    attach_unwind(reader, event.code);
    sink->take(sink->context, &event);
    return true;
}

static bool read_move(struct cursor in, uint64_t time, const struct code_sink *sink)
{
    struct code_event event = {.kind = CODE_MOVED, .time = time};
    cursor_skip(&in, sizeof(uint32_t)); /* pid */
    event.tid = cursor_u32(&in);
    cursor_skip(&in, sizeof(uint64_t)); /* the new address again */
    event.address = cursor_u64(&in);
    event.destination = cursor_u64(&in);
    event.size = cursor_u64(&in);
    if (in.failed || !is_code_range(event.address, event.size) ||
        !is_code_range(event.destination, event.size))
        return false;
    sink->take(sink->context, &event);
    return true;
}

static uint64_t read_record(struct jitdump_reader *reader, struct cursor in,
                            const struct code_sink *sink)
{
    uint32_t type = cursor_u32(&in);
    uint32_t size = cursor_u32(&in);
    uint64_t time = cursor_u64(&in);
    if (in.failed)
        return 0;
    if (size < RECORD_HEADER_BYTES) {
        reader->failure =
            error_new("the record at byte %" PRIu64 " has an impossible size", reader->offset);
        return 0;
    }
    if (size > JITDUMP_RECORD_LIMIT) {
        reader->bad_records++;
        reader->unwind.size = 0;
        return size;
    }
    struct cursor body = cursor_take(&in, size - RECORD_HEADER_BYTES);
    if (in.failed)
        return 0;

    switch (type) {
    case JITDUMP_LOAD:
        reader->bad_records += !read_load(reader, body, time, sink);
        reader->unwind.size = 0;
        break;
    case JITDUMP_MOVE:
        reader->bad_records += !read_move(body, time, sink);
        break;
    case JITDUMP_LINES:
        reader->bad_line_tables += !keep_line_table(reader, body);
        break;
    case JITDUMP_UNWIND:
        reader->unwind.size = 0;
        buffer_add(&reader->unwind, body.at, body.left);
        break;
    default:
        break;
    }
    return size;
}

void jitdump_feed(struct jitdump_reader *reader, const void *bytes, size_t size,
                  const struct code_sink *sink)
{
    if (reader->failure || !size)
        return;
    buffer_add(&reader->unfinished, bytes, size);
    struct cursor in = cursor_over(reader->unfinished.bytes, reader->unfinished.size);
    while (in.left) {
        if (!reader->to_skip)
            reader->to_skip =
                reader->has_header ? read_record(reader, in, sink) : read_header(reader, in);
        if (!reader->to_skip)
            break;
        uint64_t step = MIN(reader->to_skip, in.left);
        cursor_skip(&in, step);
        reader->to_skip -= step;
        reader->offset += step;
    }
    if (in.left < reader->unfinished.size)
        buffer_consume(&reader->unfinished, reader->unfinished.size - in.left);
}

bool jitdump_is_cut_off(const struct jitdump_reader *reader)
{
    return !reader->failure && (reader->unfinished.size || reader->to_skip);
}

void jitdump_reader_free(struct jitdump_reader *reader)
{
    error_free(reader->failure);
    buffer_free(&reader->unfinished);
    map_each (entry, &reader->line_tables) {
        buffer_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&reader->line_tables);
    buffer_free(&reader->unwind);
    *reader = (struct jitdump_reader){0};
}

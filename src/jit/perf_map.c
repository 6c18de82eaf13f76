#include "jit/perf_map.h"

#include "base/cursor.h"
#include "base/text.h"

#define JUMP_BYTES 5

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

static void skip_blanks(struct cursor *in)
{
    while (in->left && is_blank(*in->at))
        cursor_skip(in, 1);
}

static bool skip_prefix(struct cursor *in, const char *prefix)
{
    size_t length = strlen(prefix);
    if (in->left < length || memcmp(in->at, prefix, length) != 0)
        return false;
    cursor_skip(in, length);
    return true;
}

static int hex_digit(uint8_t byte)
{
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    uint8_t lower = byte | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* A number and the blanks after it. */
static uint64_t read_number(struct cursor *in)
{
    if (!skip_prefix(in, "0x"))
        skip_prefix(in, "0X");
    uint64_t value = 0;
    do {
        int digit = hex_digit(cursor_u8(in));
        if (digit < 0 || value > UINT64_MAX / 16) {
            cursor_fail(in);
            return 0;
        }
        value = value * 16 + digit;
    } while (in->left && !is_blank(*in->at));
    skip_blanks(in);
    return value;
}

static void load(const struct perf_map_reader *reader, struct code *code,
                 const struct code_sink *sink)
{
    struct code_event event = {
        .kind = CODE_LOADED,
        .flags = CODE_EVENT_UNTIMED,
        .time = reader->time,
        .since = reader->since,
        .code = code,
        .address = code->address,
        .size = code->size,
    };
    sink->take(sink->context, &event);
}

/* YJIT writes a block over the jump that ends the one before, which lives on and falls through. */
static void shorten_last(const struct perf_map_reader *reader, uint64_t next_address,
                         const struct code_sink *sink)
{
    if (reader->last_size <= JUMP_BYTES ||
        next_address != reader->last_address + reader->last_size - JUMP_BYTES)
        return;
    struct code *code = code_new(reader->last_address, next_address - reader->last_address,
                                 (const char *)reader->last_label.bytes, reader->last_label.size);
    code->flags &= ~CODE_COUNTED;
    load(reader, code, sink);
}

/* False for a bad line. */
static bool read_line(struct perf_map_reader *reader, struct cursor in,
                      const struct code_sink *sink)
{
    if (in.left > PERF_MAP_LINE_LIMIT)
        return false;
    skip_prefix(&in, UTF8_MARK);
    skip_blanks(&in);
    while (in.left && is_blank(in.at[in.left - 1]))
        in.left--;
    if (!in.left || *in.at == '#')
        return true;

    uint64_t address = read_number(&in);
    uint64_t size = read_number(&in);
    if (!in.left || size > CODE_SIZE_LIMIT || size > UINT64_MAX - address ||
        memchr(in.at, 0, in.left))
        return false;
    if (!size)
        return true;
    if (reader->reloads_shortened) {
        shorten_last(reader, address, sink);
        reader->last_address = address;
        reader->last_size = size;
        reader->last_label.size = 0;
        buffer_add(&reader->last_label, in.at, in.left);
    }
    load(reader, code_new(address, size, (const char *)in.at, in.left), sink);
    return true;
}

void perf_map_feed(struct perf_map_reader *reader, const void *bytes, size_t size,
                   const struct code_sink *sink)
{
    struct buffer *line = &reader->unfinished;
    struct cursor in = cursor_over(bytes, size);
    while (in.left) {
        size_t length = 0;
        while (length < in.left && in.at[length] != '\n' && in.at[length] != '\r')
            length++;
        /* One byte past the limit is enough to tell that a line is too long. */
        buffer_add(line, in.at, MIN(length, PERF_MAP_LINE_LIMIT + 1 - line->size));
        cursor_skip(&in, length);
        if (!in.left)
            return;
        if (!read_line(reader, cursor_over(line->bytes, line->size), sink) && !reader->bad_lines++)
            reader->first_bad_line = reader->lines + 1;
        line->size = 0;
        reader->lines += cursor_u8(&in) == '\n';
    }
}

bool perf_map_is_cut_off(const struct perf_map_reader *reader)
{
    return reader->unfinished.size > 0;
}

void perf_map_reader_free(struct perf_map_reader *reader)
{
    buffer_free(&reader->unfinished);
    buffer_free(&reader->last_label);
    *reader = (struct perf_map_reader){0};
}

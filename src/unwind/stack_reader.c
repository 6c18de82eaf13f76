#include "unwind/stack_reader.h"

#include "base/file.h"

#define PAGE_BYTES UINT64_C(4096)
#define FIRST_WINDOW_BYTES (16 * KIB)
#define WINDOW_DOUBLINGS 4
#define HOLE_LIMIT (64 * KIB)
#define LIVE_READ_LIMIT 1024
#define PREFETCH_BYTES (2 * KIB)
#define CACHE_LINE_BYTES 64

void stack_reader_begin(struct stack_reader *reader, struct stack_window copy, unsigned word_size,
                        struct memory *memory)
{
    reader->copy = copy;
    reader->live = reader->constant = (struct stack_window){0};
    reader->word_size = word_size;
    reader->state = STACK_IN_COPY;
    reader->memory = memory;
    reader->anchor_count = 0;
    reader->live_reads = 0;
    /* Another processor wrote the copy, and each frame's place depends on the one before. */
    for (size_t at = 0; at < MIN(copy.size, PREFETCH_BYTES); at += CACHE_LINE_BYTES)
        __builtin_prefetch(copy.bytes + at);
}

static void read_window(struct stack_reader *reader, uint64_t start, size_t size)
{
    uint8_t *bytes = buffer_room(&reader->live_bytes, size);
    size = reader->memory->read(reader->memory, start, bytes, size);
    reader->live = (struct stack_window){start, bytes, size};
}

uint64_t stack_reader_outermost_anchor(const struct stack_reader *reader)
{
    return reader->anchors[(reader->anchor_count - 1) % STACK_ANCHORS];
}

bool stack_reader_anchors_hold(struct stack_reader *reader)
{
    size_t count = MIN(reader->anchor_count, STACK_ANCHORS);
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, reader->anchors[i]);
        high = MAX(high, reader->anchors[i]);
    }
    read_window(reader, low, high - low + reader->word_size);
    for (size_t i = 0; i < count; i++) {
        uint64_t then = 0;
        uint64_t now = 0;
        stack_window_read(&reader->copy, reader->anchors[i], reader->word_size, &then);
        if (!stack_window_read(&reader->live, reader->anchors[i], reader->word_size, &now) ||
            now != then)
            return false;
    }
    return true;
}

/*
 * The kernel's copy ends at a page that the thread has never touched. Reading that page maps the
 * shared page of zeros there, which costs the program nothing and lets later copies pass.
 */
static void fill_hole(struct stack_reader *reader, uint64_t address)
{
    uint64_t end = reader->copy.start + reader->copy.size;
    if (reader->memory && end % PAGE_BYTES == 0 && address - end < HOLE_LIMIT)
        read_window(reader, end, address - end + 1);
    reader->live.size = 0;
}

bool stack_reader_read_live(struct stack_reader *reader, uint64_t address, uint64_t *word)
{
    if (stack_window_read(&reader->constant, address, reader->word_size, word))
        return true;
    if (reader->state == STACK_IN_COPY) {
        fill_hole(reader, address);
        if (!reader->anchor_count)
            reader->state = STACK_UNANCHORED;
        else if (reader->memory && stack_reader_anchors_hold(reader))
            reader->state = STACK_LIVE;
        else
            reader->state = STACK_CHANGED;
    }
    if (reader->state != STACK_LIVE)
        return false;
    if (stack_window_read(&reader->live, address, reader->word_size, word))
        return true;
    if (reader->live_reads == LIVE_READ_LIMIT)
        return false;
    read_window(reader, address & ~(PAGE_BYTES - 1),
                FIRST_WINDOW_BYTES << MIN(reader->live_reads, WINDOW_DOUBLINGS));
    reader->live_reads++;
    return stack_window_read(&reader->live, address, reader->word_size, word);
}

void stack_reader_free(struct stack_reader *reader)
{
    buffer_free(&reader->live_bytes);
}

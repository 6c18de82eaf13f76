/*
 * The words of one thread's stack at the time of a sample.
 *
 * The sample holds a copy of the innermost part. Beyond it, words come from the live process, but
 * only on evidence that the thread has not returned that far since: the outermost return addresses
 * of the copy are still in their slots, before the reads and after them. That is no proof, because
 * a frame that has returned stays in memory until it is overwritten.
 */
#pragma once

#include <string.h>

#include "base/buffer.h"
#include "target/memory.h"

#define STACK_ANCHORS 4
#define RED_ZONE_BYTES 128

static inline bool is_in_red_zone(uint64_t sp, uint64_t address)
{
    return sp - address - 1 < RED_ZONE_BYTES;
}

struct stack_window {
    uint64_t start;
    const uint8_t *bytes;
    size_t size;
};

enum stack_state {
    STACK_IN_COPY,
    STACK_LIVE,
    STACK_UNANCHORED, /* the copy holds no return address to compare */
    STACK_CHANGED,
};

/* All zero is ready for `stack_reader_begin`. */
struct stack_reader {
    struct stack_window copy;
    struct stack_window live;
    struct stack_window constant;
    unsigned word_size;
    enum stack_state state;
    struct memory *memory;
    uint64_t anchors[STACK_ANCHORS]; /* the slots of the latest return addresses, as a ring */
    size_t anchor_count;
    size_t live_reads;
    struct buffer live_bytes;
};

/* With `memory` NULL, nothing beyond the copy is read. */
void stack_reader_begin(struct stack_reader *reader, struct stack_window copy, unsigned word_size,
                        struct memory *memory);

static inline bool stack_window_read(const struct stack_window *window, uint64_t address,
                                     unsigned word_size, uint64_t *word)
{
    uint64_t offset = address - window->start;
    if (offset >= window->size || window->size - offset < word_size)
        return false;
    *word = 0;
    if (word_size == sizeof *word)
        memcpy(word, window->bytes + offset, sizeof *word);
    else
        memcpy(word, window->bytes + offset, sizeof(uint32_t));
    return true;
}

bool stack_reader_read_live(struct stack_reader *reader, uint64_t address, uint64_t *word);

static inline bool stack_reader_read(struct stack_reader *reader, uint64_t address, uint64_t *word)
{
    return stack_window_read(&reader->copy, address, reader->word_size, word) ||
           stack_reader_read_live(reader, address, word);
}

/* Goes on in a part of the stack that is known from elsewhere. Its bytes must outlast the walk. */
static inline void stack_reader_add_constant(struct stack_reader *reader, struct stack_window part)
{
    reader->constant = part;
}

/* Tells of a slot that proved to hold a return address. */
static inline void stack_reader_anchor(struct stack_reader *reader, uint64_t slot)
{
    uint64_t word;
    if (reader->state == STACK_IN_COPY &&
        stack_window_read(&reader->copy, slot, reader->word_size, &word))
        reader->anchors[reader->anchor_count++ % STACK_ANCHORS] = slot;
}

/* For STACK_LIVE: the slot of the copy's outermost return address. */
uint64_t stack_reader_outermost_anchor(const struct stack_reader *reader);

/* Whether the anchors are in the process as they are in the copy. */
bool stack_reader_anchors_hold(struct stack_reader *reader);

void stack_reader_free(struct stack_reader *reader);

#include "fuzz.h"

#define WORD sizeof(uint64_t)
#define NEAR_BYTES 32

enum change_kind {
    SET_BYTE,
    SET_HALF,
    SET_WORD,
    COPY_WORD,
    POINT_AT_WORD,
    ADD_TO_WORD,
    CHANGE_KINDS
};

typedef VECTOR(uint32_t) offsets;

static uint64_t word_at(const uint8_t *memory, size_t offset)
{
    uint64_t word;
    memcpy(&word, memory + offset, sizeof word);
    return word;
}

/* The same in every run, so not worth the instrumentation's time. */
#ifdef __clang__
__attribute__((no_sanitize("coverage", "address", "undefined")))
#endif
static size_t
next_in_use(const uint8_t *memory, size_t at, size_t size)
{
    for (uint64_t word; at + WORD + NEAR_BYTES <= size; at += WORD) {
        __builtin_memcpy(&word, memory + at, sizeof word);
        if (word)
            return at;
    }
    return size;
}

void fuzz_damage(uint8_t *memory, size_t size, uint64_t address, struct cursor changes)
{
    offsets used = {0};
    for (size_t at = 0; (at = next_in_use(memory, at, size)) < size; at += WORD)
        vector_push(&used, at);
    while (changes.left && used.count) {
        enum change_kind kind = cursor_u8(&changes) % CHANGE_KINDS;
        size_t at = used.items[cursor_u16(&changes) % used.count];
        size_t width = kind == SET_BYTE ? 1 : kind == SET_HALF ? WORD / 2 : WORD;
        at += cursor_u8(&changes) * width % NEAR_BYTES;
        uint64_t value = cursor_unsigned(&changes, kind <= SET_WORD ? width : sizeof(uint16_t));
        if (kind == COPY_WORD)
            value = word_at(memory, used.items[value % used.count]);
        else if (kind == POINT_AT_WORD) /* with a tag, or without */
            value = address + used.items[value / 2 % used.count] + value % 2;
        else if (kind == ADD_TO_WORD)
            value = word_at(memory, at) + (int16_t)value;
        memcpy(memory + at, &value, width);
    }
    vector_free(&used);
}

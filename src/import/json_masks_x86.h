/* Finds the punctuation in a block of JSON. A mask has a bit for each byte, from the lowest on. */
#pragma once

#include <emmintrin.h>
#include <stdint.h>

#define BLOCK_BYTES 64

struct masks {
    uint64_t quotes;
    uint64_t backslashes;
    uint64_t opens;
    uint64_t closes;
    uint64_t gaps; /* blanks, commas and colons */
};

static inline uint64_t find_byte(__m128i bytes, char byte)
{
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
}

static inline struct masks classify(const uint8_t *block)
{
    struct masks masks = {0};
    for (unsigned at = 0; at < BLOCK_BYTES; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(block + at));
        __m128i as_braces = _mm_or_si128(bytes, _mm_set1_epi8('{' - '['));
        __m128i as_spaces = _mm_max_epu8(bytes, _mm_set1_epi8(' '));
        masks.quotes |= find_byte(bytes, '"') << at;
        masks.backslashes |= find_byte(bytes, '\\') << at;
        masks.opens |= find_byte(as_braces, '{') << at;
        masks.closes |= find_byte(as_braces, '}') << at;
        masks.gaps |= (find_byte(as_spaces, ' ') | find_byte(bytes, ',') | find_byte(bytes, ':'))
                      << at;
    }
    return masks;
}

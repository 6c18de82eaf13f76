/* The hash is the start of a SHA-1 (FIPS 180-4): too little to link a cryptographic library for. */
#include "runtime/jsc/source_hash.h"

#include <endian.h>
#include <string.h>

#define BLOCK_BYTES 64
#define BLOCK_WORDS 16
#define STATE_WORDS 5
#define STAGES 4
#define STAGE_ROUNDS 20
#define END_MARK 0x80
/* The VM keeps 0 for "not known yet". */
#define LEAST_HASH 2
#define HASH_SHIFT UINT32_C(0x2d5a93d0)

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t mix(unsigned stage, uint32_t b, uint32_t c, uint32_t d)
{
    static const uint32_t constants[STAGES] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    if (stage % 2)
        return constants[stage] + (b ^ c ^ d);
    return constants[stage] + (stage ? (b & c) | (b & d) | (c & d) : (b & c) | (~b & d));
}

static void take_block(uint32_t state[STATE_WORDS], const uint8_t *block)
{
    uint32_t words[STAGES * STAGE_ROUNDS];
    uint32_t v[STATE_WORDS];
    memcpy(words, block, BLOCK_BYTES);
    memcpy(v, state, sizeof v);
    for (unsigned i = 0; i < STAGES * STAGE_ROUNDS; i++) {
        words[i] = i < BLOCK_WORDS
                       ? be32toh(words[i])
                       : rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
        uint32_t next = rotate(v[0], 5) + mix(i / STAGE_ROUNDS, v[1], v[2], v[3]) + v[4] + words[i];
        v[4] = v[3];
        v[3] = v[2];
        v[2] = rotate(v[1], 30);
        v[1] = v[0];
        v[0] = next;
    }
    for (unsigned i = 0; i < STATE_WORDS; i++)
        state[i] += v[i];
}

uint32_t jsc_source_hash(struct buffer *source, bool is_constructor)
{
    uint64_t bits = htobe64((uint64_t)source->size * 8);
    buffer_add_byte(source, END_MARK);
    while ((source->size + sizeof bits) % BLOCK_BYTES)
        buffer_add_byte(source, 0);
    buffer_add(source, &bits, sizeof bits);
    uint32_t state[STATE_WORDS] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    for (size_t at = 0; at < source->size; at += BLOCK_BYTES)
        take_block(state, source->bytes + at);
    uint32_t hash = __builtin_bswap32(state[0]);
    return (hash < LEAST_HASH ? hash + HASH_SHIFT : hash) ^ is_constructor;
}

void jsc_source_hash_spell(uint32_t hash, char text[JSC_HASH_LENGTH + 1])
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    const uint32_t base = sizeof digits - 1;
    for (size_t i = JSC_HASH_LENGTH; i--; hash /= base)
        text[i] = digits[hash % base];
    text[JSC_HASH_LENGTH] = '\0';
}

/*
 * The bounded reader under every parser. A read past the end gives zero and marks the cursor as
 * failed for good, so a parser reads as its format does and checks once. Little-endian.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

static inline void cursor_fail(struct cursor *in)
{
    in->failed = true;
    in->left = 0;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *in, uint64_t size)
{
    if (size > in->left || in->failed) {
        cursor_fail(in);
        return NULL;
    }
    const uint8_t *bytes = in->at;
    if (size) {
        in->at += size;
        in->left -= size;
    }
    return bytes;
}

/* Leaves `into` as it is on failure. */
static inline void cursor_copy(struct cursor *in, void *into, size_t size)
{
    const uint8_t *bytes = cursor_bytes(in, size);
    if (bytes)
        memcpy(into, bytes, size);
}

static inline void cursor_skip(struct cursor *in, uint64_t size)
{
    cursor_bytes(in, size);
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_take(struct cursor *in, uint64_t size)
{
    const uint8_t *bytes = cursor_bytes(in, size);
    return in->failed ? (struct cursor){.failed = true} : cursor_over(bytes, size);
}

/* A number of 1 to 8 bytes. */
static inline uint64_t cursor_unsigned(struct cursor *in, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_bytes(in, size);
    if (!in->failed)
        memcpy(&value, bytes, MIN(size, sizeof value));
    return value;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
    return cursor_unsigned(in, 1);
}

static inline uint16_t cursor_u16(struct cursor *in)
{
    return cursor_unsigned(in, 2);
}

static inline uint32_t cursor_u32(struct cursor *in)
{
    return cursor_unsigned(in, 4);
}

static inline uint64_t cursor_u64(struct cursor *in)
{
    return cursor_unsigned(in, 8);
}

/* LEB128, of at most ten bytes. */
static inline uint64_t cursor_varint(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 70 && in->left; shift += 7) {
        uint8_t byte = *in->at++;
        in->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(in);
    return 0;
}

/* Signed LEB128, as in DWARF. */
int64_t cursor_signed_varint(struct cursor *in);

/* A string that ends in a zero byte; "" on failure. */
const char *cursor_text(struct cursor *in);

/* "`what` is cut short" if any read failed. */
struct error *cursor_check(const struct cursor *in, const char *what);

/* The JVM's variable-length numbers, in line tables and scope records. */
#pragma once

#include "base/cursor.h"

#define UNSIGNED5_BYTES 5

/* From JDK 20 on, each byte is one higher, so that none is zero. The tables do not say so. */
static inline uint32_t unsigned5_read(struct cursor *in, unsigned version)
{
    const unsigned first_continuing = 192;
    const unsigned bits_per_byte = 6;
    uint32_t value = 0;
    for (unsigned i = 0; i < UNSIGNED5_BYTES; i++) {
        uint8_t byte = cursor_u8(in);
        value += ((uint32_t)byte - (version >= 20)) << (bits_per_byte * i);
        if (byte < first_continuing)
            break;
    }
    return value;
}

/* The sign is in the lowest bit. The result wraps, for adding to a running sum. */
static inline uint32_t unsigned5_read_signed(struct cursor *in, unsigned version)
{
    uint32_t value = unsigned5_read(in, version);
    return value >> 1 ^ -(value & 1);
}

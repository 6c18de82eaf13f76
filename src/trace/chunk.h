/* The framing of a recording: its header and its chunks' headers. See docs/format.md. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/file.h"

#define TRACE_MAGIC "JITSIGHT"
#define TRACE_MAGIC_BYTES (sizeof TRACE_MAGIC - 1)
#define TRACE_VERSION 1
#define TRACE_HEADER_BYTES (TRACE_MAGIC_BYTES + sizeof(uint32_t))

#define CHUNK_SYNC UINT32_C(0x43534af7) /* F7 'J' 'S' 'C' */
#define CHUNK_PLAIN_LIMIT (32 * MIB)
#define CHUNK_STORED_LIMIT (33 * MIB)

/* As in the file. The header has a checksum of its own, so that no damaged size is believed. */
struct chunk_header {
    uint32_t sync;
    uint32_t stored_size;
    uint32_t plain_size;
    uint32_t segment; /* how many SEGMENT records came before this chunk */
    uint32_t body_checksum;
    uint32_t header_checksum;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "chunk headers are copied as they are");

/* Fills in the sync word and the checksums. */
void chunk_seal(struct chunk_header *header, const void *body);

bool chunk_header_is_sound(const struct chunk_header *header);
bool chunk_body_is_sound(const struct chunk_header *header, const void *body);

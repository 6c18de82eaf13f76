#include "trace/chunk.h"

#include <xxhash.h>

static uint32_t header_checksum(const struct chunk_header *header)
{
    return XXH32(header, offsetof(struct chunk_header, header_checksum), 0);
}

void chunk_seal(struct chunk_header *header, const void *body)
{
    header->sync = CHUNK_SYNC;
    header->body_checksum = XXH32(body, header->stored_size, 0);
    header->header_checksum = header_checksum(header);
}

bool chunk_header_is_sound(const struct chunk_header *header)
{
    return header->sync == CHUNK_SYNC && header->stored_size <= CHUNK_STORED_LIMIT &&
           header->plain_size <= CHUNK_PLAIN_LIMIT &&
           header->header_checksum == header_checksum(header);
}

bool chunk_body_is_sound(const struct chunk_header *header, const void *body)
{
    return header->body_checksum == XXH32(body, header->stored_size, 0);
}

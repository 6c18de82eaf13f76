/* The body of a recording's chunk, which mutations would never get past the checksums. */
#include <zstd.h>

#include "fuzz.h"
#include "trace/chunk.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    AUTO_FREE void *stored = allocate(room);
    struct chunk_header header = {.stored_size = ZSTD_compress(stored, room, bytes, size, -5),
                                  .plain_size = size};
    chunk_seal(&header, stored);
    CLEANUP(buffer_free) struct buffer file = {0};
    buffer_add_text(&file, TRACE_MAGIC);
    buffer_add(&file, &(uint32_t){TRACE_VERSION}, sizeof(uint32_t));
    buffer_add(&file, &header, sizeof header);
    buffer_add(&file, stored, header.stored_size);
    fuzz_read_file(file.bytes, file.size);
    return 0;
}

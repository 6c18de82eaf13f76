#include "binary/lazy_bytes.h"

#define BLOCK_BYTES (8 * KIB)

struct lazy_bytes lazy_bytes_at(const struct elf_file *file, uint64_t address, uint64_t limit)
{
    struct lazy_bytes lazy = {.file = file, .address = address};
    uint64_t available = elf_file_locate(file, address, &lazy.offset);
    limit = MIN(limit, ELF_TABLE_LIMIT);
    lazy.size = MIN(available, limit);
    lazy.bytes = allocate(lazy.size + 1);
    lazy.is_read = allocate_zeroed(lazy.size / BLOCK_BYTES + 1, sizeof *lazy.is_read);
    return lazy;
}

struct cursor lazy_bytes_get(struct lazy_bytes *lazy, uint64_t at, uint64_t size)
{
    if (at >= lazy->size || size > lazy->size - at)
        return (struct cursor){.failed = true};
    for (size_t block = at / BLOCK_BYTES; lazy->is_read && block * BLOCK_BYTES < at + size;
         block++) {
        size_t start = block * BLOCK_BYTES;
        if (!lazy->is_read[block] &&
            !elf_file_read(lazy->file, lazy->offset + start, lazy->bytes + start,
                           MIN(BLOCK_BYTES, lazy->size - start)))
            return (struct cursor){.failed = true};
        lazy->is_read[block] = true;
    }
    return cursor_over(lazy->bytes + at, size);
}

void lazy_bytes_free(struct lazy_bytes *lazy)
{
    free(lazy->bytes);
    free(lazy->is_read);
}

/*
 * A part of a file that is read a block at a time, on first use, and never moves. Like a mapping,
 * it costs only the pages that are touched; unlike one, it outlasts the file's truncation.
 */
#pragma once

#include "base/cursor.h"
#include "binary/elf_file.h"

struct lazy_bytes {
    uint8_t *bytes;
    size_t size;
    uint64_t address; /* of the first byte */
    const struct elf_file *file;
    uint64_t offset;
    bool *is_read; /* for each block; NULL if all is in memory */
};

/* From an address to the end of its segment, or for `limit` bytes. Empty if it is in none. */
struct lazy_bytes lazy_bytes_at(const struct elf_file *file, uint64_t address, uint64_t limit);

/* A failed cursor if any byte is out of reach. */
struct cursor lazy_bytes_get(struct lazy_bytes *lazy, uint64_t at, uint64_t size);

void lazy_bytes_free(struct lazy_bytes *lazy);

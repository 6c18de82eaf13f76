/* The contents of sections, compressed or not. */
#include "binary/elf_file.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/cursor.h"

/* ELFCOMPRESS_ZSTD, which glibc names only from 2.37 on. */
#define COMPRESSED_WITH_ZSTD 2
#define USUAL_TEXT_BYTES ((size_t)256)
#define TEXT_LIMIT (4 * KIB)

struct compression {
    uint32_t method;
    uint64_t size;
    size_t header_size;
};

static struct compression read_compression(const struct elf_file *file,
                                           const struct elf_section *section)
{
    uint8_t header[sizeof(Elf64_Chdr)];
    struct compression compression = {.header_size = file->word_size == 8 ? sizeof(Elf64_Chdr)
                                                                          : sizeof(Elf32_Chdr)};
    if (section->size > compression.header_size &&
        elf_file_read(file, section->offset, header, compression.header_size)) {
        struct cursor in = cursor_over(header, compression.header_size);
        compression.method = (uint32_t)cursor_unsigned(&in, file->word_size);
        compression.size = cursor_unsigned(&in, file->word_size);
    }
    return compression;
}

uint64_t elf_section_loaded_size(const struct elf_file *file, const struct elf_section *section)
{
    return section->flags & SHF_COMPRESSED ? read_compression(file, section).size : section->size;
}

static bool unpack_zlib(const void *packed, size_t packed_size, void *bytes, size_t size)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool is_whole =
        decompressor && libdeflate_zlib_decompress(decompressor, packed, packed_size, bytes, size,
                                                   NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_whole;
}

static bool unpack(const struct elf_file *file, const struct elf_section *section,
                   struct compression compression, void *bytes)
{
    size_t size = section->size - compression.header_size;
    if (size > MIN(file->size, ELF_TABLE_LIMIT))
        return false;
    AUTO_FREE void *packed = allocate(size);
    if (!elf_file_read(file, section->offset + compression.header_size, packed, size))
        return false;
    if (compression.method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(bytes, compression.size, packed, size) == compression.size;
    return unpack_zlib(packed, size, bytes, compression.size);
}

struct error *elf_section_load(const struct elf_file *file, const struct elf_section *section,
                               struct buffer *contents)
{
    bool is_compressed = section->flags & SHF_COMPRESSED;
    struct compression compression = {.size = section->size};
    if (is_compressed)
        compression = read_compression(file, section);
    if (is_compressed && compression.method != ELFCOMPRESS_ZLIB &&
        compression.method != COMPRESSED_WITH_ZSTD)
        return error_new("section '%s' is compressed with neither zlib nor zstd", section->name);
    size_t size = compression.size;
    if (size > ELF_TABLE_LIMIT || contents->size + size > ELF_TABLE_LIMIT)
        return error_new("section '%s' passes the limit of %zu MiB", section->name,
                         ELF_TABLE_LIMIT / MIB);
    uint8_t *bytes = buffer_room(contents, size + 1);
    bool is_whole = is_compressed ? unpack(file, section, compression, bytes)
                                  : elf_file_read(file, section->offset, bytes, size);
    if (!is_whole)
        return error_new("section '%s' is damaged or cut short", section->name);
    contents->size += size;
    return NULL;
}

char *elf_section_text(const struct elf_file *file, const struct elf_section *strings,
                       uint64_t index)
{
    char text[TEXT_LIMIT];
    size_t left = index < strings->size ? MIN(strings->size - index, sizeof text) : 0;
    size_t size = MIN(left, USUAL_TEXT_BYTES);
    if (size == 0 || !elf_file_read(file, strings->offset + index, text, size))
        return text_copy("");
    if (!memchr(text, 0, size) && elf_file_read(file, strings->offset + index, text, left))
        size = left;
    return text_copy_n(text, size);
}

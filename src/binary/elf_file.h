/*
 * The headers of an ELF file of either word size, and reads from it. Never changes once open, so
 * any thread may read.
 *
 * libelf either maps a file, which kills us if someone truncates it, or reads whole sections.
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <time.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/file.h"
#include "base/vector.h"

#define BUILD_ID_LIMIT 64
/* No table is read that is larger than this. */
#define ELF_TABLE_LIMIT (256 * MIB)

struct build_id {
    uint8_t bytes[BUILD_ID_LIMIT];
    size_t size;
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address;
    uint64_t size; /* in the file */
    uint64_t alignment;
};

struct elf_section {
    const char *name;
    uint32_t type, link;
    uint64_t flags, address, offset, size, alignment;
};

struct elf_file {
    int descriptor; /* -1 for an image */
    uint8_t *image;
    uint64_t size;
    struct timespec modified;
    unsigned word_size, machine;
    uint64_t entry;
    struct build_id build_id;
    VECTOR(struct elf_segment) segments;
    VECTOR(struct elf_section) sections; /* none if their table is damaged */
    char *section_names;
};

/* Each takes its first argument, on failure too. */
struct error *elf_file_open(int descriptor, struct elf_file **file);
struct error *elf_file_open_image(void *image, size_t size, struct elf_file **file);

void elf_file_close(struct elf_file *file);

/* Whether the file was written to since it was opened. All reads then fail. */
bool elf_file_changed(const struct elf_file *file);

/* All the bytes or none: at an offset in the file, and at a virtual address. */
bool elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);
bool elf_file_read_address(const struct elf_file *file, uint64_t address, void *bytes, size_t size);

/* The offset of an address, and how many bytes of its segment start there: 0 if it is in none. */
uint64_t elf_file_locate(const struct elf_file *file, uint64_t address, uint64_t *offset);

/* NULL if absent. A section without bytes in this file counts as absent. */
const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type);
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);

/* With or without bytes: `.bss`, or the `.text` of a debug file. */
const struct elf_section *elf_file_section_header(const struct elf_file *file, const char *name);

/* Appends the section, decompressed. `contents` may reach ELF_TABLE_LIMIT. */
struct error *elf_section_load(const struct elf_file *file, const struct elf_section *section,
                               struct buffer *contents);

/* The size that it will have then. */
uint64_t elf_section_loaded_size(const struct elf_file *file, const struct elf_section *section);

/* The string at `index` of a string table, cut if very long. "" if unreadable. */
ALLOCATES char *elf_section_text(const struct elf_file *file, const struct elf_section *strings,
                                 uint64_t index);

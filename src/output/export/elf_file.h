/*
 * A little-endian ELF file of sections, written front to back. libelf writes only to a file in
 * which it can seek, and an export may go down a pipe. Fill in the first two; the rest is zero.
 */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

struct elf_section {
    const char *name; /* a literal */
    uint32_t type;
    uint64_t flags;
    uint64_t address;
    uint64_t size; /* only for SHT_NOBITS */
    uint32_t link;
    uint32_t info;
    uint32_t entry_size;
    struct buffer content;
};

struct elf_file {
    uint16_t machine;
    unsigned word_size;
    VECTOR(struct elf_section) sections; /* the first has the index 1 */
};

/* A string table. All zero is empty. */
struct elf_strings {
    struct buffer bytes;
    struct map offsets; /* by the text's address */
};

/* Takes the section's content, and gives its index. */
uint32_t elf_file_add(struct elf_file *file, struct elf_section section);

/* Adds the table of the sections' names, and writes all. */
void elf_file_write(struct elf_file *file, FILE *out);

void elf_file_free(struct elf_file *file);

/* The offset of the text, made printable. The text must outlive the table. */
uint32_t elf_strings_add(struct elf_strings *strings, const char *text);

/* Gives the bytes to the caller, and leaves the table empty. */
struct buffer elf_strings_finish(struct elf_strings *strings);

/* These make a text printable and end it with a zero; and write a number of `size` bytes. */
void elf_put_text(struct buffer *out, const char *text);
void elf_put_number(struct buffer *out, uint64_t number, size_t size);

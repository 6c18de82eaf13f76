/* The header of a line program, with its files: DWARF 2 to 5, section 6.2.4. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

struct line_sections {
    struct cursor lines, strings, line_strings;
};

struct line_file {
    const char *name; /* NULL for a number that stands for no file */
    uint64_t directory;
};

typedef VECTOR(struct line_file) line_files;

struct line_header {
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t first_special;
    const uint8_t *operand_counts; /* of operations 1 to `first_special` - 1 */
    line_files directories;        /* number 0 is where the compiler ran */
    line_files files;
    struct cursor program;
};

/* Free the header on failure too. */
bool line_header_read(const struct line_sections *sections, uint64_t offset,
                      struct line_header *header);

/* Absolute if `working_directory` is. NULL if there is no such file; else the caller frees it. */
char *line_header_path(const struct line_header *header, uint64_t number,
                       const char *working_directory);

void line_header_free(struct line_header *header);

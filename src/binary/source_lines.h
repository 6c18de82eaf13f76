/* The files and lines of all units, each read when it is first asked about. */
#pragma once

#include "base/interner.h"
#include "binary/dwarf_image.h"

/* Start with `{.image = image, .shared = shared}`. */
struct source_lines {
    const struct dwarf_image *image;
    const struct dwarf_image *shared;
    struct map units; /* by their Dwarf_CU */
    struct interner paths;
    bool is_damaged;
};

/* The path that DW_AT_decl_file or DW_AT_call_file stands for, or "". Equal ones are one pointer.
 */
const char *source_lines_file(struct source_lines *lines, Dwarf_Attribute *attribute);

/* The line, or 0. */
uint32_t source_lines_find(struct source_lines *lines, Dwarf_Die *root, uint64_t address,
                           const char **file);

void source_lines_free(struct source_lines *lines);

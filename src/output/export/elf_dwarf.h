/* The lines and inlined scopes of laid-out code, as DWARF 4. libdw reads it, but writes none. */
#pragma once

#include "output/export/elf_file.h"
#include "query/code_layout.h"

/* `layout` is of places. Adds no section if no line is known. */
void elf_dwarf_add(struct elf_file *file, const struct profile *profile,
                   const struct code_layout *layout);

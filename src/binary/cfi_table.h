/* The unwind tables of an ELF file. Any thread may search a table. */
#pragma once

#include "binary/cfi.h"
#include "binary/elf_file.h"

/* Read on demand, so the file must outlive the table. Empty if the file has none. */
struct cfi_table *cfi_table_of_eh_frame(const struct elf_file *file);

/* Read at once. Empty if the file has none, or is NULL. */
struct cfi_table *cfi_table_of_debug_frame(const struct elf_file *file);

/* Where the first entry after `address` starts; UINT64_MAX if none does. */
uint64_t cfi_table_next_start(struct cfi_table *table, uint64_t address);

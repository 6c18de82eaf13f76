/* What the dynamic linker sees of a file. Needs no section headers. */
#pragma once

#include "binary/symbol_table.h"

struct dynamic {
    struct symbol_table symbols; /* its count is only an upper bound */
    uint64_t soname;             /* an index of the symbols' strings */
    /* Addresses, or 0. */
    uint64_t gnu_hash, hash, versions, global_offset_table;
};

struct dynamic dynamic_read(const struct elf_file *file);

/* A defined symbol, in its default version, through the file's hash table. */
bool dynamic_find(const struct dynamic *dynamic, const char *name, struct elf_symbol *symbol);

/* `.dynsym`, with its true count. */
struct symbol_table dynamic_symbols(const struct dynamic *dynamic);

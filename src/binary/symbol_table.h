/* A symbol table as it lies in a file, read a piece at a time. */
#pragma once

#include "binary/elf_file.h"

#define SYMBOL_BATCH 1024

struct elf_symbol {
    uint64_t address;
    uint64_t size;
    uint32_t name;
    uint16_t section;
    uint8_t type, binding, visibility;
};

struct symbol_table {
    const struct elf_file *file;
    uint64_t offset;
    size_t count; /* 0 if there is no such table */
    struct elf_section strings;
};

/* Goes through a table. Start with `{.table = table}`. */
struct symbol_reader {
    const struct symbol_table *table;
    size_t next;
    bool failed;
    uint8_t batch[SYMBOL_BATCH * sizeof(Elf64_Sym)];
};

/* `name` is ".symtab" or ".dynsym". */
struct symbol_table symbol_table_of_section(const struct elf_file *file, const char *name);

bool symbol_table_get(const struct symbol_table *table, size_t index, struct elf_symbol *symbol);

struct symbol_search;

/* Looks among the defined symbols, in one pass, for those that are not found yet. */
void symbol_table_search(const struct symbol_table *table, struct symbol_search *searches,
                         size_t count);

bool symbol_reader_next(struct symbol_reader *reader, struct elf_symbol *symbol);

/* A function, or a label in an executable section, as assemblers leave them. */
bool elf_symbol_is_code(const struct elf_file *file, const struct elf_symbol *symbol);

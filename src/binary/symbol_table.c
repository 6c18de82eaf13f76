#include "binary/symbol_table.h"

#include "base/cursor.h"
#include "binary/binary.h"

static size_t entry_size(const struct elf_file *file)
{
    return file->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct symbol_table symbol_table_of_section(const struct elf_file *file, const char *name)
{
    struct symbol_table table = {.file = file};
    const struct elf_section *section = elf_file_section(file, name);
    if (section && section->link < file->sections.count) {
        table.offset = section->offset;
        table.count = section->size / entry_size(file);
        table.strings = file->sections.items[section->link];
    }
    return table;
}

static void parse_symbol(const struct elf_file *file, const uint8_t *bytes,
                         struct elf_symbol *symbol)
{
    struct cursor in = cursor_over(bytes, entry_size(file));
    symbol->name = cursor_u32(&in);
    if (file->word_size == 4) {
        symbol->address = cursor_u32(&in);
        symbol->size = cursor_u32(&in);
    }
    uint8_t info = cursor_u8(&in);
    symbol->type = ELF64_ST_TYPE(info);
    symbol->binding = ELF64_ST_BIND(info);
    symbol->visibility = ELF64_ST_VISIBILITY(cursor_u8(&in));
    symbol->section = cursor_u16(&in);
    if (file->word_size != 4) {
        symbol->address = cursor_u64(&in);
        symbol->size = cursor_u64(&in);
    }
}

bool symbol_table_get(const struct symbol_table *table, size_t index, struct elf_symbol *symbol)
{
    uint8_t bytes[sizeof(Elf64_Sym)];
    size_t size = entry_size(table->file);
    if (index >= table->count ||
        !elf_file_read(table->file, table->offset + index * size, bytes, size))
        return false;
    parse_symbol(table->file, bytes, symbol);
    return true;
}

bool symbol_reader_next(struct symbol_reader *reader, struct elf_symbol *symbol)
{
    const struct symbol_table *table = reader->table;
    if (reader->next >= table->count)
        return false;
    size_t size = entry_size(table->file);
    size_t in_batch = reader->next % SYMBOL_BATCH;
    if (in_batch == 0)
        reader->failed =
            table->count > ELF_TABLE_LIMIT / size ||
            !elf_file_read(table->file, table->offset + reader->next * size, reader->batch,
                           MIN(table->count - reader->next, SYMBOL_BATCH) * size);
    if (reader->failed)
        return false;
    parse_symbol(table->file, reader->batch + in_batch * size, symbol);
    reader->next++;
    return true;
}

void symbol_table_search(const struct symbol_table *table, struct symbol_search *searches,
                         size_t count)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += !searches[i].is_found;
    if (table->count == 0 || !left)
        return;
    CLEANUP(buffer_free) struct buffer strings = {0};
    error_free(elf_section_load(table->file, &table->strings, &strings));
    const char *text = buffer_text(&strings);
    struct symbol_reader reader = {.table = table};
    for (struct elf_symbol symbol; left && symbol_reader_next(&reader, &symbol);) {
        if (symbol.section == SHN_UNDEF || symbol.type == STT_FILE || symbol.name >= strings.size)
            continue;
        const char *name = text + symbol.name;
        for (struct symbol_search *search = searches; search < searches + count; search++) {
            if (search->is_found || *name != *search->name || strcmp(name, search->name) != 0)
                continue;
            *search = (struct symbol_search){search->name, true, {symbol.address, symbol.size}};
            left--;
        }
    }
}

bool elf_symbol_is_code(const struct elf_file *file, const struct elf_symbol *symbol)
{
    if (symbol->section == SHN_UNDEF || symbol->name == 0)
        return false;
    if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
        return true;
    return symbol->type == STT_NOTYPE && symbol->section < file->sections.count &&
           file->sections.items[symbol->section].flags & SHF_EXECINSTR;
}

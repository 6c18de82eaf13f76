#include "binary/dynamic.h"

#include "base/cursor.h"

#define DYNAMIC_LIMIT (16 * KIB)
#define CHAIN_LIMIT 1024
#define BUCKET_LIMIT (4 * MIB)
#define VERSION_HIDDEN 0x8000
#define HASH_WORD UINT64_C(4)

struct gnu_hash {
    uint32_t bucket_count, first_symbol;
    uint64_t buckets, chains;
};

struct dynamic dynamic_read(const struct elf_file *file)
{
    struct dynamic dynamic = {.symbols = {.file = file, .strings.name = ".dynstr"}};
    const struct elf_segment *segment = elf_file_segment(file, PT_DYNAMIC);
    uint8_t bytes[DYNAMIC_LIMIT];
    size_t size = segment ? MIN(segment->size, sizeof bytes) : 0;
    if (size == 0 || !elf_file_read(file, segment->offset, bytes, size))
        return dynamic;
    struct cursor in = cursor_over(bytes, size);
    for (uint64_t tag; (tag = cursor_unsigned(&in, file->word_size)) != DT_NULL;) {
        uint64_t value = cursor_unsigned(&in, file->word_size);
        if (tag == DT_SYMTAB)
            dynamic.symbols.count =
                elf_file_locate(file, value, &dynamic.symbols.offset) / sizeof(Elf32_Sym);
        else if (tag == DT_STRTAB)
            elf_file_locate(file, value, &dynamic.symbols.strings.offset);
        else if (tag == DT_STRSZ)
            dynamic.symbols.strings.size = value;
        else if (tag == DT_SONAME)
            dynamic.soname = value;
        else if (tag == DT_GNU_HASH)
            dynamic.gnu_hash = value;
        else if (tag == DT_HASH)
            dynamic.hash = value;
        else if (tag == DT_VERSYM)
            dynamic.versions = value;
        else if (tag == DT_PLTGOT)
            dynamic.global_offset_table = value;
    }
    return dynamic;
}

/* An element of an array of 32-bit words; 0 if unreadable. */
static uint32_t read_word(const struct dynamic *dynamic, uint64_t array, uint64_t index)
{
    uint32_t word;
    uint64_t address = array + index * HASH_WORD;
    return elf_file_read_address(dynamic->symbols.file, address, &word, sizeof word) ? word : 0;
}

static struct gnu_hash read_gnu_hash(const struct dynamic *dynamic)
{
    struct gnu_hash table = {.bucket_count = read_word(dynamic, dynamic->gnu_hash, 0),
                             .first_symbol = read_word(dynamic, dynamic->gnu_hash, 1)};
    uint64_t filter_words = read_word(dynamic, dynamic->gnu_hash, 2);
    table.buckets =
        dynamic->gnu_hash + 4 * HASH_WORD + filter_words * dynamic->symbols.file->word_size;
    table.chains = table.buckets + table.bucket_count * HASH_WORD;
    return table;
}

static bool is_old_version(const struct dynamic *dynamic, uint32_t index)
{
    uint16_t version;
    return dynamic->versions &&
           elf_file_read_address(dynamic->symbols.file, dynamic->versions + index * sizeof version,
                                 &version, sizeof version) &&
           version & VERSION_HIDDEN;
}

static bool defines(const struct dynamic *dynamic, uint32_t index, const char *name,
                    struct elf_symbol *symbol)
{
    const struct symbol_table *table = &dynamic->symbols;
    if (!symbol_table_get(table, index, symbol) || symbol->section == SHN_UNDEF)
        return false;
    AUTO_FREE char *its_name = elf_section_text(table->file, &table->strings, symbol->name);
    return strcmp(its_name, name) == 0 && !is_old_version(dynamic, index);
}

static bool find_by_gnu_hash(const struct dynamic *dynamic, const char *name,
                             struct elf_symbol *symbol)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    struct gnu_hash table = read_gnu_hash(dynamic);
    if (table.bucket_count == 0)
        return false;
    uint32_t index = read_word(dynamic, table.buckets, hash % table.bucket_count);
    for (int step = 0; index && index >= table.first_symbol && step < CHAIN_LIMIT; step++) {
        uint32_t link = read_word(dynamic, table.chains, index - table.first_symbol);
        if ((link | 1) == (hash | 1) && defines(dynamic, index, name, symbol))
            return true;
        index = link & 1 ? 0 : index + 1;
    }
    return false;
}

static bool find_by_hash(const struct dynamic *dynamic, const char *name, struct elf_symbol *symbol)
{
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint64_t bucket_count = read_word(dynamic, dynamic->hash, 0);
    uint64_t buckets = dynamic->hash + 2 * HASH_WORD;
    uint32_t index = bucket_count ? read_word(dynamic, buckets, hash % bucket_count) : 0;
    for (int step = 0; index && step < CHAIN_LIMIT; step++) {
        if (defines(dynamic, index, name, symbol))
            return true;
        index = read_word(dynamic, buckets, bucket_count + index);
    }
    return false;
}

bool dynamic_find(const struct dynamic *dynamic, const char *name, struct elf_symbol *symbol)
{
    if (dynamic->gnu_hash)
        return find_by_gnu_hash(dynamic, name, symbol);
    return dynamic->hash && find_by_hash(dynamic, name, symbol);
}

/* The last symbol ends the chain that starts last. */
static size_t count_by_gnu_hash(const struct dynamic *dynamic)
{
    struct gnu_hash table = read_gnu_hash(dynamic);
    if (table.bucket_count == 0 || table.bucket_count > BUCKET_LIMIT)
        return 0;
    AUTO_FREE uint32_t *buckets = allocate(table.bucket_count * HASH_WORD);
    if (!elf_file_read_address(dynamic->symbols.file, table.buckets, buckets,
                               table.bucket_count * HASH_WORD))
        return 0;
    size_t last = 0;
    for (size_t i = 0; i < table.bucket_count; i++)
        last = MAX(last, buckets[i]);
    for (int step = 0; last >= table.first_symbol && step < CHAIN_LIMIT; step++, last++)
        if (read_word(dynamic, table.chains, last - table.first_symbol) & 1)
            return last + 1;
    return 0;
}

struct symbol_table dynamic_symbols(const struct dynamic *dynamic)
{
    struct symbol_table table = symbol_table_of_section(dynamic->symbols.file, ".dynsym");
    if (table.count)
        return table;
    size_t count = 0;
    if (dynamic->hash)
        count = read_word(dynamic, dynamic->hash, 1);
    else if (dynamic->gnu_hash)
        count = count_by_gnu_hash(dynamic);
    table = dynamic->symbols;
    table.count = MIN(table.count, count);
    return table;
}

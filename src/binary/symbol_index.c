#include "binary/symbol_index.h"

#include <ctype.h>
#include <string.h>

#include "base/interner.h"
#include "base/text.h"
#include "binary/symbol_name.h"

#define SYMBOL_LIMIT 2000000
#define ALIAS_LIMIT 32

struct indexed_symbol {
    uint64_t whole; /* for a part or a clone: the address of its function, or 0 */
    uint32_t name;
    uint32_t file; /* of the STT_FILE symbol that a static one follows, or 0 */
    uint8_t table;
    bool is_local;
    bool is_label;
};

struct candidate {
    const struct indexed_symbol *symbol;
    char *name;
};

/* The length of the stem if a compiler's suffix follows it, else 0. */
static size_t part_stem(const char *name)
{
    size_t length = strchr(name, '.') ? symbol_name_stem(name) : 0;
    return length && name[length] == '.' ? length : 0;
}

/* Finds `f` for each `f.cold` and `f.isra.0`: the static one of its file, or else any other. */
static void link_parts(struct symbol_index *index, size_t first, const char *strings)
{
    CLEANUP(interner_free) struct interner stems = {0};
    struct indexed_symbol *symbols = index->symbols.items;
    size_t count = index->symbols.count;
    AUTO_FREE uint32_t *stem_of = allocate_zeroed(count - first + 1, sizeof *stem_of);
    for (size_t i = first; i < count; i++) {
        const char *name = strings + symbols[i].name;
        size_t length = symbols[i].is_local ? part_stem(name) : 0;
        stem_of[i - first] = length ? interner_add(&stems, name, length, NULL) : 0;
    }
    CLEANUP(map_free) struct map wholes = {0};
    for (size_t i = first; i < count && stems.keys.count; i++) {
        const char *name = strings + symbols[i].name;
        uint32_t stem = interner_find(&stems, name, strlen(name));
        uint64_t address = index->spans.all.items[i].start;
        if (stem && address)
            map_put(&wholes, map_pair(stem, symbols[i].file), address);
    }
    for (size_t i = first; i < count; i++) {
        uint32_t stem = stem_of[i - first];
        if (stem && !(symbols[i].whole = map_get(&wholes, map_pair(stem, symbols[i].file))))
            symbols[i].whole = map_get(&wholes, map_pair(stem, 0));
    }
}

static void add_symbol(struct symbol_index *index, const struct elf_symbol *symbol, uint32_t file)
{
    bool is_local = symbol->binding == STB_LOCAL;
    spans_add(&index->spans, symbol->address, symbol->size, index->symbols.count);
    if (index->spans.all.count == index->symbols.count)
        return;
    vector_push(&index->symbols,
                (struct indexed_symbol){
                    .name = symbol->name,
                    /* Linkers make hidden symbols local too. */
                    .file = is_local && symbol->visibility == STV_DEFAULT ? file : 0,
                    .table = index->tables.count - 1,
                    .is_local = is_local,
                    .is_label = symbol->type == STT_NOTYPE,
                });
}

struct error *symbol_index_add(struct symbol_index *index, struct symbol_table table)
{
    if (table.count == 0)
        return NULL;
    vector_push(&index->tables, table);
    size_t first = index->symbols.count;
    bool has_locals = false;
    uint32_t file = 0;
    struct symbol_reader reader = {.table = &table};
    struct elf_symbol symbol;
    while (index->symbols.count < SYMBOL_LIMIT && symbol_reader_next(&reader, &symbol)) {
        if (symbol.type == STT_FILE) {
            file = symbol.name;
        } else if (symbol.name < table.strings.size && elf_symbol_is_code(table.file, &symbol)) {
            add_symbol(index, &symbol, file);
            has_locals |= symbol.binding == STB_LOCAL;
        }
    }
    if (reader.failed)
        return error_new("a symbol table is cut short, or passes the limit of %zu MiB",
                         ELF_TABLE_LIMIT / MIB);
    if (reader.next < table.count)
        return error_new("only its first %d functions are named", SYMBOL_LIMIT);
    if (!has_locals)
        return NULL;
    CLEANUP(buffer_free) struct buffer strings = {0};
    TRY(elf_section_load(table.file, &table.strings, &strings));
    if (strings.size == table.strings.size)
        link_parts(index, first, buffer_text(&strings));
    return NULL;
}

void symbol_index_finish(struct symbol_index *index)
{
    spans_sort(&index->spans);
}

const struct span *symbol_index_find(const struct symbol_index *index, uint64_t address)
{
    return spans_find(&index->spans, address);
}

const struct span *symbol_index_at(const struct symbol_index *index, uint64_t address)
{
    const struct span *all = index->spans.all.items;
    size_t first = address ? spans_count_up_to(&index->spans, address - 1) : 0;
    size_t end = spans_count_up_to(&index->spans, address);
    if (first == end)
        return NULL;
    size_t last = first;
    while (last + 1 < end && all[last + 1].size == all[first].size)
        last++;
    return &all[last];
}

static char *read_text(const struct symbol_index *index, const struct indexed_symbol *symbol,
                       uint32_t text)
{
    const struct symbol_table *table = &index->tables.items[symbol->table];
    return elf_section_text(table->file, &table->strings, text);
}

static bool is_better(struct candidate a, struct candidate b)
{
    if (!*a.name || !*b.name)
        return *a.name;
    if (a.symbol->is_label != b.symbol->is_label)
        return b.symbol->is_label;
    if (symbol_name_is_plainer(a.name, b.name) || symbol_name_is_plainer(b.name, a.name))
        return symbol_name_is_plainer(a.name, b.name);
    if (a.symbol->is_local != b.symbol->is_local)
        return b.symbol->is_local;
    size_t a_length = symbol_name_stem(a.name);
    size_t b_length = symbol_name_stem(b.name);
    return a_length != b_length ? a_length < b_length : strcmp(a.name, b.name) < 0;
}

/* Aliases lie just before the span that a search gives. */
static struct candidate best_alias(const struct symbol_index *index, const struct span *span)
{
    struct candidate best = {0};
    size_t before = span - index->spans.all.items;
    for (size_t back = 0; back <= MIN(before, ALIAS_LIMIT); back++) {
        const struct span *alias = span - back;
        if (alias->start != span->start || alias->size != span->size)
            break;
        struct candidate next = {.symbol = &index->symbols.items[alias->value]};
        next.name = read_text(index, next.symbol, next.symbol->name);
        if (back == 0 || is_better(next, best)) {
            free(best.name);
            best = next;
        } else {
            free(next.name);
        }
    }
    return best;
}

/* A local clone of an inline function may be in any file. A mangled name tells which are static. */
static bool may_be_static(const char *name)
{
    if (!symbol_name_is_mangled(name) || strstr(name, "_GLOBAL__N"))
        return true;
    for (const char *at = strchr(name, 'L'); at && name[1] == 'Z'; at = strchr(at + 1, 'L'))
        if (isdigit((unsigned char)at[1]))
            return true;
    return false;
}

void symbol_index_describe(const struct symbol_index *index, const struct span *span, char **name,
                           char **file)
{
    struct candidate best = best_alias(index, span);
    const struct span *whole =
        best.symbol->whole ? symbol_index_at(index, best.symbol->whole) : NULL;
    if (whole) {
        free(best.name);
        best = best_alias(index, whole);
    }
    *name = best.name;
    *file = best.symbol->file && may_be_static(best.name)
                ? read_text(index, best.symbol, best.symbol->file)
                : text_copy("");
    /* For an object that names no source, the linker puts in the object's own name. */
    if (text_ends_with(*file, ".o"))
        **file = '\0';
}

enum symbol_kind symbol_index_kind(const struct symbol_index *index, const struct span *span)
{
    enum symbol_kind kind = SYMBOL_LABEL;
    size_t before = span - index->spans.all.items;
    for (size_t back = 0; back <= MIN(before, ALIAS_LIMIT); back++) {
        const struct span *alias = span - back;
        if (alias->start != span->start || alias->size != span->size)
            break;
        const struct indexed_symbol *symbol = &index->symbols.items[alias->value];
        if (!symbol->is_local)
            return SYMBOL_EXTERN;
        if (!symbol->is_label)
            kind = SYMBOL_STATIC;
    }
    return kind;
}

char *symbol_index_label(const struct symbol_index *index, const struct span *span)
{
    const struct indexed_symbol *symbol = &index->symbols.items[span->value];
    return symbol->is_label ? read_text(index, symbol, symbol->name) : NULL;
}

void symbol_index_free(struct symbol_index *index)
{
    vector_free(&index->tables);
    vector_free(&index->symbols);
    spans_free(&index->spans);
}

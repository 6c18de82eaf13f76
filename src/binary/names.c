#include "binary/names.h"

#include <errno.h>

#include "base/file.h"
#include "base/map.h"
#include "binary/binary_parts.h"
#include "binary/plt.h"
#include "binary/source_map.h"
#include "binary/symbol_name.h"
#include "binary/unsized.h"

struct names {
    struct binary *binary;
    bool is_loaded;
    struct located_file debug;
    struct elf_file *mini;
    struct symbol_index symbols;
    bool has_all_symbols;
    struct source_map *sources; /* NULL without DWARF */
    /* A native_scope for each span of `symbols`, and for the address of each PLT entry. */
    struct map symbol_scopes;
    struct map plt_scopes;
    struct arena arena;
    struct error *trouble;
};

struct names *names_open(struct binary *binary)
{
    struct names *names = allocate_zeroed(1, sizeof *names);
    names->binary = binary_retain(binary);
    return names;
}

/* Keeps the first. */
static void note_trouble(struct names *names, struct error *error)
{
    if (names->trouble)
        error_free(error);
    else
        names->trouble = error_with_context(error, "'%s'", binary_info(names->binary)->path);
}

static void load_symbols(struct names *names, const struct elf_file *file)
{
    struct symbol_table table = symbol_table_of_section(file, ".symtab");
    if (names->debug.file) {
        struct symbol_table full = symbol_table_of_section(names->debug.file, ".symtab");
        table = full.count > table.count ? full : table;
    }
    if (table.count == 0)
        note_trouble(names, debug_file_unpack_mini(file, &names->mini));
    if (names->mini)
        table = symbol_table_of_section(names->mini, ".symtab");
    struct error *error = symbol_index_add(&names->symbols, table);
    names->has_all_symbols = table.count && !names->mini && !error;
    note_trouble(names, error);
    note_trouble(names,
                 symbol_index_add(&names->symbols, dynamic_symbols(binary_dynamic(names->binary))));
    symbol_index_finish(&names->symbols);
}

static void load(struct names *names)
{
    const struct located_file *own = binary_location(names->binary);
    const struct located_file *with_dwarf = own;
    if (!elf_file_section(own->file, ".debug_info")) {
        names->debug = debug_file_find(own);
        if (!names->debug.file && names->debug.lacked_descriptor)
            note_trouble(names,
                         error_with_fix(error_from_errno(EMFILE, "cannot seek its debug file"),
                                        FILE_LIMIT_FIX));
        else if (!names->debug.file)
            names->debug = debug_file_download(own->file);
        with_dwarf = &names->debug;
    }
    load_symbols(names, own->file);
    if (with_dwarf->file && elf_file_section(with_dwarf->file, ".debug_info"))
        note_trouble(names, source_map_open(with_dwarf, &names->symbols, &names->sources));
    names->is_loaded = true;
}

static struct native_scope *new_scope(struct names *names, const char *symbol, const char *file)
{
    struct readable_name readable = symbol_name_readable(symbol, &names->arena);
    struct native_scope *scope = arena_allocate(&names->arena, sizeof *scope);
    *scope = (struct native_scope){.name = readable.name,
                                   .signature = readable.signature,
                                   .file = arena_copy_text(&names->arena, file),
                                   .line_file = ""};
    return scope;
}

static const struct native_scope *scope_of_symbol(struct names *names, const struct span *span)
{
    struct native_scope *scope = map_get_pointer(&names->symbol_scopes, (uintptr_t)span);
    if (scope)
        return scope;
    AUTO_FREE char *symbol = NULL;
    AUTO_FREE char *file = NULL;
    symbol_index_describe(&names->symbols, span, &symbol, &file);
    scope = new_scope(names, symbol, file);
    map_put_pointer(&names->symbol_scopes, (uintptr_t)span, scope);
    return scope;
}

static const struct native_scope *scope_of_plt_entry(struct names *names, struct symbol entry)
{
    struct native_scope *scope = map_get_pointer(&names->plt_scopes, entry.address);
    if (scope)
        return scope;
    struct plt_target target;
    plt_entry_target(binary_dynamic(names->binary), entry, &target);
    scope = new_scope(names, target.name ? target.name : "", "");
    free(target.name);
    const struct span *resolver =
        target.resolver ? symbol_index_at(&names->symbols, target.resolver) : NULL;
    if (resolver)
        scope->name = scope_of_symbol(names, resolver)->name;
    if (*scope->name) {
        AUTO_FREE char *name = text_format("%s@plt", scope->name);
        scope->name = arena_copy_text(&names->arena, name);
    }
    map_put_pointer(&names->plt_scopes, entry.address, scope);
    return scope;
}

static const struct span *find_symbol(struct names *names, uint64_t address, struct symbol *bounds)
{
    const struct span *span = symbol_index_find(&names->symbols, address);
    struct cfi_row row = {0};
    if (span) {
        *bounds = (struct symbol){span->start, span->size};
        return span;
    }
    if (binary_unwind_row(names->binary, address, &row))
        *bounds = (struct symbol){row.function_start, row.function_end - row.function_start};
    else if (!binary_start_up_section(names->binary, address, bounds) &&
             !(names->has_all_symbols &&
               unsized_label_bounds(names->binary, &names->symbols.spans, address, bounds)))
        return NULL;
    span = symbol_index_at(&names->symbols, bounds->address);
    /* A signal trampoline's entry starts early, for unwinders that look before a return address. */
    if (!span && row.is_signal_frame)
        span = symbol_index_at(&names->symbols, bounds->address + 1);
    return span && span->size == 0 ? span : NULL;
}

static void set_function(struct native_name *name, const struct native_scope *scope)
{
    name->scopes[0] = *scope;
    name->scope_count = *scope->name ? 1 : 0;
}

static void explain_gaps(struct names *names, const struct native_name *name)
{
    if (names->trouble)
        return;
    if (name->scope_count == 0 && elf_file_changed(binary_location(names->binary)->file))
        note_trouble(names, error_with_fix(error_new("it was written to during the recording"),
                                           "Record again, and leave the file alone meanwhile."));
    else if (names->sources && source_map_is_damaged(names->sources))
        note_trouble(names, error_new("a part of its DWARF is damaged, or too new to read"));
}

static void find(struct names *names, uint64_t address, bool with_dwarf, struct native_name *name)
{
    if (!names->is_loaded)
        load(names);
    name->bounds = (struct symbol){0};
    name->kind = SYMBOL_NONE;
    name->scope_count = 0;
    if (plt_entry_bounds(binary_location(names->binary)->file, address, &name->bounds)) {
        set_function(name, scope_of_plt_entry(names, name->bounds));
    } else if (unsized_linker_entry_bounds(names->binary, address, &name->bounds)) {
        set_function(name,
                     &(struct native_scope){
                         .name = LINKER_ENTRY_NAME, .signature = "", .file = "", .line_file = ""});
    } else {
        const struct span *span = find_symbol(names, address, &name->bounds);
        if (span) {
            set_function(name, scope_of_symbol(names, span));
            name->kind = symbol_index_kind(&names->symbols, span);
        }
        if (names->sources && with_dwarf)
            source_map_find(names->sources, address, name);
    }
}

void names_find(struct names *names, uint64_t address, struct native_name *name)
{
    find(names, address, true, name);
    explain_gaps(names, name);
}

void names_find_symbol(struct names *names, uint64_t address, struct native_name *name)
{
    find(names, address, false, name);
}

bool names_have_lines(const struct names *names)
{
    return names->sources != NULL;
}

void names_each_label(struct names *names, struct symbol bounds, size_t limit, label_user *use,
                      void *context)
{
    const struct spans *spans = &names->symbols.spans;
    size_t first = spans_count_up_to(spans, bounds.address);
    for (size_t i = first; i < MIN(spans->all.count, first + limit); i++) {
        const struct span *span = &spans->all.items[i];
        if (span->start - bounds.address >= bounds.size)
            break;
        AUTO_FREE char *name = symbol_index_label(&names->symbols, span);
        if (name && *name)
            use(span->start - bounds.address, name, context);
    }
}

void names_find_tail_chain(struct names *names, uint64_t call, uint64_t callee,
                           struct tail_chain *chain)
{
    *chain = (struct tail_chain){0};
    if (names->sources)
        call_sites_find_chain(source_map_call_sites(names->sources), names->binary, call, callee,
                              chain);
}

const struct error *names_trouble(const struct names *names)
{
    return names->trouble;
}

void names_close(struct names *names)
{
    if (!names)
        return;
    source_map_close(names->sources);
    symbol_index_free(&names->symbols);
    located_file_close(&names->debug);
    elf_file_close(names->mini);
    map_free(&names->symbol_scopes);
    map_free(&names->plt_scopes);
    arena_free(&names->arena);
    error_free(names->trouble);
    binary_release(names->binary);
    free(names);
}

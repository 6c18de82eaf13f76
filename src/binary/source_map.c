#include "binary/source_map.h"

#include <dwarf.h>

#include "binary/dwarf_name.h"
#include "binary/source_lines.h"

struct source_map {
    struct dwarf_image image;
    struct dwarf_image shared;
    struct dwarf_index index;
    struct call_sites call_sites;
    const struct symbol_index *symbols;
    struct source_lines lines;
    struct map functions; /* a native_scope for the `addr` of each origin */
    struct arena arena;
};

static struct error *load_images(struct source_map *map, const struct located_file *file)
{
    CLEANUP(located_file_close) struct located_file shared = {0};
    TRY(debug_file_find_shared(file, &shared));
    TRY(dwarf_image_load(file->file, &map->image));
    if (shared.file) {
        TRY(dwarf_image_load(shared.file, &map->shared));
        dwarf_setalt(map->image.dwarf, map->shared.dwarf);
    }
    return NULL;
}

struct error *source_map_open(const struct located_file *file, const struct symbol_index *symbols,
                              struct source_map **map)
{
    struct source_map *opened = allocate_zeroed(1, sizeof *opened);
    struct error *error = load_images(opened, file);
    if (error) {
        source_map_close(opened);
        return error;
    }
    opened->symbols = symbols;
    opened->lines = (struct source_lines){.image = &opened->image, .shared = &opened->shared};
    bool is_of_gold = elf_file_section_header(file->file, ".note.gnu.gold-version");
    dwarf_index_start(&opened->index, opened->image.dwarf, is_of_gold ? symbols : NULL);
    opened->call_sites.index = &opened->index;
    *map = opened;
    return NULL;
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

/* The C library defines `__libc_malloc`, and `malloc` is only a symbol for it. */
static const char *better_known_name(struct source_map *map, Dwarf_Die *root, Dwarf_Die *origin,
                                     const char *name)
{
    uint64_t address = name[0] == '_' ? dwarf_index_entry_point(&map->index, root, origin) : 0;
    const struct span *span = address ? symbol_index_at(map->symbols, address) : NULL;
    if (!span)
        return name;
    AUTO_FREE char *alias = NULL;
    AUTO_FREE char *file = NULL;
    symbol_index_describe(map->symbols, span, &alias, &file);
    if (!*alias || symbol_name_is_mangled(alias) || !symbol_name_is_plainer(alias, name))
        return name;
    return symbol_name_readable(alias, &map->arena).name;
}

static const struct native_scope *function_of(struct source_map *map, Dwarf_Die *root,
                                              Dwarf_Die call)
{
    Dwarf_Die origin = dwarf_origin_of(call);
    struct native_scope *function = map_get_pointer(&map->functions, (uintptr_t)origin.addr);
    if (function)
        return function;
    struct readable_name readable = dwarf_name_of_function(&map->index, &origin, &map->arena);
    Dwarf_Attribute attribute;
    function = arena_allocate(&map->arena, sizeof *function);
    *function = (struct native_scope){.name = better_known_name(map, root, &origin, readable.name),
                                      .signature = readable.signature,
                                      .line_file = ""};
    function->file =
        source_lines_file(&map->lines, dwarf_attr_integrate(&origin, DW_AT_decl_file, &attribute));
    function->first_line = number_of(dwarf_attr_integrate(&origin, DW_AT_decl_line, &attribute));
    map_put_pointer(&map->functions, (uintptr_t)origin.addr, function);
    return function;
}

static void set_line(struct native_scope *scope, const char *file, uint32_t line)
{
    scope->line = *file ? line : 0;
    scope->line_file = scope->line && file != scope->file ? file : "";
}

static void set_line_of_call(struct source_map *map, struct native_scope *scope, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *file =
        source_lines_file(&map->lines, dwarf_attr(call, DW_AT_call_file, &attribute));
    set_line(scope, file, number_of(dwarf_attr(call, DW_AT_call_line, &attribute)));
}

static void set_line_of_address(struct source_map *map, struct native_scope *scope, Dwarf_Die *root,
                                uint64_t address)
{
    const char *file;
    uint32_t line = source_lines_find(&map->lines, root, address, &file);
    set_line(scope, file, line);
}

void source_map_find(struct source_map *map, uint64_t address, struct native_name *name)
{
    Dwarf_Die root;
    if (!dwarf_index_unit(&map->index, address, &root))
        return;
    /* The assembler describes every alias as a function, so the symbols know better. */
    Dwarf_Die calls[NATIVE_SCOPE_LIMIT + 1];
    size_t count = name->scope_count && dwarf_srclang(&root) == DW_LANG_Mips_Assembler
                       ? 0
                       : dwarf_index_calls(&map->index, &root, address, COUNT_OF(calls), calls);
    size_t depth = 0;
    for (; depth < MIN(count, NATIVE_SCOPE_LIMIT); depth++) {
        const struct native_scope *function = function_of(map, &root, calls[depth]);
        if (*function->name)
            name->scopes[depth] = *function;
        else if (depth >= name->scope_count)
            break;
    }
    name->scope_count = MAX(name->scope_count, depth);
    for (size_t i = 0; i < name->scope_count; i++) {
        if (i + 1 < count)
            set_line_of_call(map, &name->scopes[i], &calls[i + 1]);
        else
            set_line_of_address(map, &name->scopes[i], &root, address);
    }
}

struct call_sites *source_map_call_sites(struct source_map *map)
{
    return &map->call_sites;
}

bool source_map_is_damaged(const struct source_map *map)
{
    return map->index.is_damaged || map->lines.is_damaged;
}

void source_map_close(struct source_map *map)
{
    if (!map)
        return;
    call_sites_free(&map->call_sites);
    dwarf_index_free(&map->index);
    dwarf_image_close(&map->image);
    dwarf_image_close(&map->shared);
    map_free(&map->functions);
    source_lines_free(&map->lines);
    arena_free(&map->arena);
    free(map);
}

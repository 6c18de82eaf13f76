#include "binary/source_lines.h"

#include <dwarf.h>

#include "binary/line_table.h"

struct unit_lines {
    struct line_header header; /* empty if the unit has none that is sound */
    const char *working_directory;
    struct map paths; /* by file number */
    bool has_table;
    struct line_table table;
};

static void read_header(struct source_lines *lines, Dwarf_CU *key, struct unit_lines *unit)
{
    Dwarf_Die root;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!dwarf_cu_die(key, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &offset) != 0)
        return;
    unit->working_directory = dwarf_formstring(dwarf_attr(&root, DW_AT_comp_dir, &attribute));
    const struct dwarf_image *image =
        dwarf_cu_getdwarf(key) == lines->image->dwarf ? lines->image : lines->shared;
    struct line_sections sections = {.lines = dwarf_image_section(image, ".debug_line"),
                                     .strings = dwarf_image_section(image, ".debug_str"),
                                     .line_strings = dwarf_image_section(image, ".debug_line_str")};
    if (!line_header_read(&sections, offset, &unit->header)) {
        line_header_free(&unit->header);
        unit->header = (struct line_header){0};
        lines->is_damaged = true;
    }
}

static struct unit_lines *unit_of(struct source_lines *lines, Dwarf_CU *key)
{
    struct unit_lines *unit = map_get_pointer(&lines->units, (uintptr_t)key);
    if (!unit) {
        unit = allocate_zeroed(1, sizeof *unit);
        read_header(lines, key, unit);
        map_put_pointer(&lines->units, (uintptr_t)key, unit);
    }
    return unit;
}

static const char *path_of(struct source_lines *lines, struct unit_lines *unit, uint64_t number)
{
    uint32_t known = map_get(&unit->paths, number);
    AUTO_FREE char *path =
        known ? NULL : line_header_path(&unit->header, number, unit->working_directory);
    if (path && *path) {
        known = interner_add_text(&lines->paths, path);
        map_put(&unit->paths, number, known);
    }
    return interner_text(&lines->paths, known);
}

const char *source_lines_file(struct source_lines *lines, Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    if (!attribute || dwarf_formudata(attribute, &number) != 0)
        return "";
    return path_of(lines, unit_of(lines, attribute->cu), number);
}

uint32_t source_lines_find(struct source_lines *lines, Dwarf_Die *root, uint64_t address,
                           const char **file)
{
    struct unit_lines *unit = unit_of(lines, root->cu);
    if (!unit->has_table && !line_table_build(&unit->table, &unit->header))
        lines->is_damaged = true;
    unit->has_table = true;
    struct line_position position = {0};
    bool found = line_table_find(&unit->table, &unit->header, address, &position);
    *file = found ? path_of(lines, unit, position.file) : "";
    return position.line;
}

void source_lines_free(struct source_lines *lines)
{
    map_each (entry, &lines->units) {
        struct unit_lines *unit = entry->pointer;
        line_header_free(&unit->header);
        line_table_free(&unit->table);
        map_free(&unit->paths);
        free(unit);
    }
    map_free(&lines->units);
    interner_free(&lines->paths);
}

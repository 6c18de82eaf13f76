#include "binary/dwarf_name.h"

#include <dwarf.h>
#include <string.h>

#include "base/buffer.h"

#define NESTING_LIMIT 16
#define PARAMETER_LIMIT 256
#define SPELLING_LIMIT 4096

/* The entry's own, or that of its origin or declaration; NULL if none has it. */
static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static bool follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), target) != NULL;
}

static void add_text(struct buffer *out, const char *text)
{
    if (out->size < SPELLING_LIMIT)
        buffer_add_format(out, "%.*s", SPELLING_LIMIT, text);
}

static void spell_name(struct dwarf_index *index, Dwarf_Die entry, unsigned depth,
                       struct buffer *out)
{
    Dwarf_Die declaration = dwarf_origin_of(entry);
    Dwarf_Die other;
    if (follow(&declaration, DW_AT_specification, &other))
        declaration = other;
    if (depth < NESTING_LIMIT && dwarf_index_parent(index, &declaration, &other)) {
        spell_name(index, other, depth + 1, out);
        add_text(out, "::");
    }
    const char *name = text_of(&entry, DW_AT_name);
    if (!name)
        name = dwarf_tag(&entry) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    add_text(out, name);
}

/* What a type adds after the one that it modifies; NULL if it is no such type. */
static const char *modifier_of(Dwarf_Die *type)
{
    switch (dwarf_tag(type)) {
    case DW_TAG_pointer_type:
        return "*";
    case DW_TAG_reference_type:
        return "&";
    case DW_TAG_rvalue_reference_type:
        return "&&";
    case DW_TAG_const_type:
        return " const";
    case DW_TAG_volatile_type:
        return " volatile";
    case DW_TAG_restrict_type:
        return "";
    case DW_TAG_array_type:
        return "[]";
    case DW_TAG_subroutine_type:
        return "(...)";
    default:
        return NULL;
    }
}

static void spell_type_of(struct dwarf_index *index, Dwarf_Die *entry, unsigned depth,
                          struct buffer *out)
{
    Dwarf_Die type;
    if (depth == NESTING_LIMIT || !follow(entry, DW_AT_type, &type)) {
        add_text(out, "void");
        return;
    }
    const char *modifier = modifier_of(&type);
    if (modifier) {
        spell_type_of(index, &type, depth + 1, out);
        add_text(out, modifier);
    } else {
        spell_name(index, type, 0, out);
    }
}

static bool points_to_constant(Dwarf_Die *parameter)
{
    Dwarf_Die type;
    return follow(parameter, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
           follow(&type, DW_AT_type, &type) && dwarf_tag(&type) == DW_TAG_const_type;
}

static void spell_signature(struct dwarf_index *index, Dwarf_Die *function, struct buffer *out)
{
    const char *separator = "";
    bool is_constant = false;
    add_text(out, "(");
    Dwarf_Die child;
    int status = dwarf_child(function, &child);
    for (int step = 0; status == 0 && step < PARAMETER_LIMIT; step++) {
        bool is_parameter = dwarf_tag(&child) == DW_TAG_formal_parameter;
        if (is_parameter && dwarf_hasattr_integrate(&child, DW_AT_artificial)) {
            is_constant |= points_to_constant(&child);
        } else if (is_parameter) {
            add_text(out, separator);
            spell_type_of(index, &child, 0, out);
            separator = ", ";
        }
        status = dwarf_siblingof(&child, &child);
    }
    add_text(out, is_constant ? ") const" : ")");
}

static int language_of(Dwarf_Die *entry)
{
    Dwarf_Die root;
    return dwarf_diecu(entry, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
}

static bool has_scoped_name(Dwarf_Die *function)
{
    if (dwarf_hasattr_integrate(function, DW_AT_external) &&
        !dwarf_hasattr_integrate(function, DW_AT_object_pointer))
        return false; /* extern "C", or main */
    int language = language_of(function);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

struct readable_name dwarf_name_of_function(struct dwarf_index *index, Dwarf_Die *origin,
                                            struct arena *arena)
{
    const char *linkage = text_of(origin, DW_AT_linkage_name);
    if (!linkage)
        linkage = text_of(origin, DW_AT_MIPS_linkage_name);
    const char *name = text_of(origin, DW_AT_name);
    /* There `main.cold` is the function `cold`, and no part of `main`. */
    if (name && !linkage && language_of(origin) == DW_LANG_Go)
        return (struct readable_name){arena_copy(arena, name, strnlen(name, SPELLING_LIMIT)), ""};
    if (linkage && (!name || symbol_name_is_mangled(linkage))) {
        struct readable_name readable = symbol_name_readable(linkage, arena);
        /* Compilers are ahead of the demangler at times, as with `requires` clauses. */
        if (!name || !symbol_name_is_mangled(readable.name))
            return readable;
    } else if (!name || !has_scoped_name(origin)) {
        return symbol_name_readable(name ? name : "", arena);
    }
    CLEANUP(buffer_free) struct buffer scoped = {0};
    CLEANUP(buffer_free) struct buffer signature = {0};
    spell_name(index, *origin, 0, &scoped);
    spell_signature(index, origin, &signature);
    return (struct readable_name){arena_copy_text(arena, buffer_text(&scoped)),
                                  arena_copy_text(arena, buffer_text(&signature))};
}

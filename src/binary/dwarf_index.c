#include "binary/dwarf_index.h"

#include <dwarf.h>

#include "base/alloc.h"

#define DEPTH_LIMIT 256
#define REFERENCE_LIMIT 8
#define RANGE_LIMIT 4000000

/* A function with code, or an inlined call. */
struct call {
    uint32_t offset;
    uint32_t caller; /* 1 + its index, or 0 */
};

struct unit {
    const struct symbol_index *symbols;
    uint64_t discarded_end; /* of its code that the linker left at address 0 */
    VECTOR(struct call) calls;
    struct spans code;       /* each value is an index of `calls` */
    struct spans scopes;     /* over offsets: the children of a namespace, type or function */
    struct map entry_points; /* by the `addr` of a function's origin */
    Dwarf_Off reached;       /* by the walk */
    bool is_damaged;
};

/* Gives the start of the first range, or 0 if there is none. */
static uint64_t add_ranges(struct spans *spans, Dwarf_Die *entry, uint32_t value)
{
    uint64_t first = 0;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; spans->all.count < RANGE_LIMIT &&
                             (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        /* Linkers leave discarded code at address 0 or 1. */
        if (start <= 1 || start >= end)
            continue;
        spans_add(spans, start, end - start, value);
        first = first ? first : start;
    }
    return first;
}

void dwarf_index_start(struct dwarf_index *index, Dwarf *dwarf, const struct symbol_index *symbols)
{
    /* Each unit's own ranges serve, since `.debug_aranges` often lacks some units or all. */
    *index = (struct dwarf_index){.dwarf = dwarf, .symbols = symbols};
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &root, NULL)) == 0)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_ranges(&index->code, &root, dwarf_dieoffset(&root));
    index->is_damaged = status < 0;
    spans_sort(&index->code);
}

bool dwarf_index_unit(struct dwarf_index *index, uint64_t address, Dwarf_Die *root)
{
    const struct span *span = spans_find(&index->code, address);
    return span && dwarf_offdie(index->dwarf, span->value, root);
}

Dwarf_Die dwarf_origin_of(Dwarf_Die entry)
{
    for (int step = 0; step < REFERENCE_LIMIT; step++) {
        Dwarf_Attribute attribute;
        Dwarf_Die origin;
        if (!dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute), &origin))
            break;
        entry = origin;
    }
    return entry;
}

static uint64_t end_of_discarded_code(Dwarf_Die *root)
{
    uint64_t last = 0;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(root, next, &base, &start, &end)) > 0;)
        last = start == 0 ? MAX(last, end) : last;
    return last;
}

/* gold leaves a discarded function at its offset in its section, where other code may be. */
static bool is_discarded(const struct unit *unit, Dwarf_Die *function)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    if (!unit->discarded_end || dwarf_ranges(function, 0, &base, &start, &end) <= 0 ||
        end > unit->discarded_end)
        return false;
    const struct span *symbol = symbol_index_at(unit->symbols, start);
    return !symbol || symbol->size != end - start;
}

/* Gives the caller for the entry's children: 0 if it has no code. */
static uint32_t add_call(struct unit *unit, Dwarf_Die *entry, uint32_t caller)
{
    uint64_t start = add_ranges(&unit->code, entry, unit->calls.count);
    if (!start)
        return 0;
    vector_push(&unit->calls, (struct call){dwarf_dieoffset(entry), caller});
    if (!caller)
        map_put(&unit->entry_points, (uintptr_t)dwarf_origin_of(*entry).addr, start);
    return unit->calls.count;
}

static void walk_children(struct unit *unit, Dwarf_Die *parent, uint32_t caller, unsigned depth);

static void walk_scope(struct unit *unit, Dwarf_Die *scope, uint32_t caller, unsigned depth)
{
    Dwarf_Off offset = unit->reached;
    walk_children(unit, scope, caller, depth);
    if (unit->reached > offset)
        spans_add(&unit->scopes, offset + 1, unit->reached - offset, offset);
}

static void walk_entry(struct unit *unit, Dwarf_Die *entry, uint32_t caller, unsigned depth)
{
    switch (dwarf_tag(entry)) {
    case DW_TAG_subprogram:
        walk_scope(unit, entry, is_discarded(unit, entry) ? 0 : add_call(unit, entry, 0), depth);
        break;
    case DW_TAG_inlined_subroutine:
        if (caller && (caller = add_call(unit, entry, caller)))
            walk_children(unit, entry, caller, depth);
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        walk_children(unit, entry, caller, depth);
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        walk_scope(unit, entry, 0, depth);
        break;
    default:
        break;
    }
}

static void walk_children(struct unit *unit, Dwarf_Die *parent, uint32_t caller, unsigned depth)
{
    Dwarf_Die entry;
    int status = depth < DEPTH_LIMIT ? dwarf_child(parent, &entry) : -1;
    /* Offsets must rise: a damaged sibling link could lead back, or visit a subtree twice. */
    while (status == 0 && dwarf_dieoffset(&entry) > unit->reached) {
        unit->reached = dwarf_dieoffset(&entry);
        walk_entry(unit, &entry, caller, depth + 1);
        status = dwarf_siblingof(&entry, &entry);
    }
    unit->is_damaged |= status != 1;
}

static struct unit *unit_of(struct dwarf_index *index, Dwarf_Die *entry)
{
    struct unit *unit = map_get_pointer(&index->units, (uintptr_t)entry->cu);
    if (unit)
        return unit;
    unit = allocate_zeroed(1, sizeof *unit);
    map_put_pointer(&index->units, (uintptr_t)entry->cu, unit);
    Dwarf_Die root;
    if (dwarf_diecu(entry, &root, NULL, NULL)) {
        unit->symbols = index->symbols;
        unit->discarded_end = index->symbols ? end_of_discarded_code(&root) : 0;
        walk_children(unit, &root, 0, 0);
    }
    index->is_damaged |= unit->is_damaged;
    spans_sort(&unit->code);
    spans_sort(&unit->scopes);
    return unit;
}

size_t dwarf_index_calls(struct dwarf_index *index, Dwarf_Die *root, uint64_t address, size_t limit,
                         Dwarf_Die *calls)
{
    const struct unit *unit = unit_of(index, root);
    const struct call *all = unit->calls.items;
    const struct span *span = spans_find(&unit->code, address);
    uint32_t innermost = span ? span->value + 1 : 0;
    size_t count = 0;
    for (uint32_t call = innermost; call; call = all[call - 1].caller)
        count++;
    size_t depth = count;
    for (uint32_t call = innermost; call; call = all[call - 1].caller)
        if (--depth < limit && !dwarf_offdie(index->dwarf, all[call - 1].offset, &calls[depth]))
            return 0;
    return MIN(count, limit);
}

bool dwarf_index_parent(struct dwarf_index *index, Dwarf_Die *entry, Dwarf_Die *parent)
{
    Dwarf_Off offset = dwarf_dieoffset(entry);
    const struct span *span = spans_find(&unit_of(index, entry)->scopes, offset);
    /* By pointer, since the entry may be in another section or another file. */
    return span && dwarf_die_addr_die(index->dwarf, (char *)entry->addr - (offset - span->value),
                                      parent) != NULL;
}

uint64_t dwarf_index_entry_point(struct dwarf_index *index, Dwarf_Die *root, Dwarf_Die *origin)
{
    return map_get(&unit_of(index, root)->entry_points, (uintptr_t)origin->addr);
}

void dwarf_index_free(struct dwarf_index *index)
{
    map_each (entry, &index->units) {
        struct unit *unit = entry->pointer;
        vector_free(&unit->calls);
        spans_free(&unit->code);
        spans_free(&unit->scopes);
        map_free(&unit->entry_points);
        free(unit);
    }
    map_free(&index->units);
    spans_free(&index->code);
}
